"""Serve all-MiniLM-L6-v2 on OpenAI's embeddings route.

Usage: embedder.py PORT MODEL_FOLDER
"""

import sys

import numpy as np
import onnxruntime
from aiohttp import web
from tokenizers import Tokenizer

# The length at which sentence-transformers cuts this model's input.
MAX_TOKENS = 256


class Embedder:
    def __init__(self, folder: str) -> None:
        self.tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.model = onnxruntime.InferenceSession(f"{folder}/onnx/model.onnx", options)

    def embed(self, text: str) -> list[float]:
        ids = np.array([self.tokenizer.encode(text).ids])
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        mean = self.model.run(None, inputs)[0][0].mean(axis=0)
        return [float(x) for x in mean / np.linalg.norm(mean)]

    async def handle(self, request: web.Request) -> web.Response:
        body = await request.json()
        texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
        data = [
            {"object": "embedding", "index": i, "embedding": self.embed(text)}
            for i, text in enumerate(texts)
        ]
        usage = {"prompt_tokens": 0, "total_tokens": 0}
        return web.json_response(
            {"object": "list", "model": body["model"], "data": data, "usage": usage}
        )


async def health(_: web.Request) -> web.Response:
    return web.Response()


if __name__ == "__main__":
    app = web.Application()
    app.add_routes(
        [web.get("/health", health), web.post("/embeddings", Embedder(sys.argv[2]).handle)]
    )
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]))
