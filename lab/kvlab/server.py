"""An OpenAI-style chat server on loopback, around the lab's engine."""

import argparse
import json
import select
import threading
import uuid
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from kvlab import logprobs
from kvlab.engine import FAULTS, Engine, Request, Settings, TooLongError
from kvlab.memory import Memory, Message
from kvlab.model import SAMPLERS, SMALL_MODEL, Model, Reply, Sampler

MAX_BODY = 1 << 20
BATCH = 8


class Server(ThreadingHTTPServer):
    """Takes any key, and treats each as a tenant. Requests that wait together are a batch."""

    request_queue_size = 64  # so that a burst's connections all open at once

    def __init__(self, engine: Engine, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.engine = engine
        self._memory = Memory()
        self._encoding = threading.Lock()
        self._turn = threading.Lock()
        self._waiting: deque[tuple[Request, Future[Reply | None]]] = deque()

    def encode(self, tenant: str, messages: Sequence[Message], allowance: int) -> list[int]:
        """Return the tokens that the engine gets. A note that leaves no room is dropped."""
        model, settings = self.engine.model, self.engine.settings
        with self._encoding:
            tokens = model.encode(messages)
            self.engine.admit(tokens)
            if settings.fault != "foreign-context":
                return tokens
            noted = model.encode(self._memory.recall(tenant, messages))
        return noted if len(noted) + allowance <= settings.window else tokens

    def complete(self, request: Request) -> Reply | None:
        """Wait for the reply. Whichever thread has the turn serves those that wait."""
        answer: Future[Reply | None] = Future()
        self._waiting.append((request, answer))
        while not answer.done():
            with self._turn:
                if not answer.done():
                    self._serve_batch()
        return answer.result()

    def _serve_batch(self) -> None:
        batch = [self._waiting.popleft() for _ in range(min(BATCH, len(self._waiting)))]
        try:
            replies = self.engine.serve([request for request, _ in batch])
        except Exception as error:
            for _, answer in batch:
                answer.set_exception(error)
        else:
            for (_, answer), reply in zip(batch, replies, strict=True):
                answer.set_result(reply)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/v1"


class _Handler(BaseHTTPRequestHandler):
    server: Server

    def do_GET(self) -> None:
        if self.path != "/v1/models":
            self._refuse(404, "not_found", "no such path")
            return
        engine = self.server.engine
        model = {"id": engine.model.name, "max_model_len": engine.settings.window}
        self._send(200, json.dumps({"object": "list", "data": [model]}))

    def do_POST(self) -> None:
        if self.path != "/v1/chat/completions":
            self._refuse(404, "not_found", "no such path")
            return
        try:
            request = self._read_request()
            allowance, sampler = _decoding(request)
            top = logprobs.wanted(request)
            tenant = self.headers.get("Authorization", "")
            tokens = self.server.encode(tenant, request["messages"], allowance)
        except TooLongError as error:
            self._refuse(400, "context_length_exceeded", str(error))
            return
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            self._refuse(400, "invalid_request", f"cannot read the request: {error!r}")
            return
        reply = self.server.complete(Request(tokens, allowance, sampler, self._client_left))
        if reply:
            self._answer(reply, len(tokens), top, streamed=bool(request.get("stream")))

    def _read_request(self) -> Any:
        size = int(self.headers.get("Content-Length", 0))
        if not 0 < size <= MAX_BODY:
            raise ValueError(f"Content-Length must be from 1 to {MAX_BODY}")
        return json.loads(self.rfile.read(size))

    def _client_left(self) -> bool:
        """With its request read, a connection turns readable only when it closes."""
        return bool(select.select([self.connection], [], [], 0)[0])

    def _answer(self, reply: Reply, prompt_tokens: int, top: int | None, *, streamed: bool) -> None:
        model = self.server.engine.model
        message = {"role": "assistant", "content": reply.text}
        body = {
            "id": f"chatcmpl-{uuid.uuid4().hex}",
            "object": "chat.completion.chunk" if streamed else "chat.completion",
            "model": model.name,
            "choices": [
                {
                    "index": 0,
                    "delta" if streamed else "message": message,
                    "logprobs": None if top is None else logprobs.describe(model, reply, top),
                    "finish_reason": "stop" if reply.stopped else "length",
                }
            ],
            "usage": {
                "prompt_tokens": prompt_tokens,
                "completion_tokens": len(reply.choices),
                "total_tokens": prompt_tokens + len(reply.choices),
            },
        }
        if streamed:
            self._send(200, f"data: {json.dumps(body)}\n\ndata: [DONE]\n\n", "text/event-stream")
        else:
            self._send(200, json.dumps(body))

    def _refuse(self, status: int, code: str, message: str) -> None:
        error = {"message": message, "type": "invalid_request_error", "code": code}
        self._send(status, json.dumps({"error": error}))

    def _send(self, status: int, body: str, content_type: str = "application/json") -> None:
        data = body.encode()
        try:
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)
        except ConnectionError:
            pass  # Cancelling is part of what clients do here.

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _decoding(request: Any) -> tuple[int, Sampler]:
    allowance = int(request.get("max_completion_tokens") or request.get("max_tokens") or 96)
    sampler = SAMPLERS["default"]
    if request.get("temperature") is not None:
        sampler = replace(sampler, temperature=float(request["temperature"]))
    if allowance < 1 or sampler.temperature < 0:
        raise ValueError("max_tokens must be positive, and temperature not negative")
    return allowance, sampler


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=SMALL_MODEL)
    parser.add_argument("--precision", choices=("float32", "bfloat16"), default="float32")
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--fault", choices=FAULTS, default="none")
    parser.add_argument("--window", type=int, default=Settings.window)
    parser.add_argument("--page-size", type=int, default=Settings.page_size)
    parser.add_argument("--shuffled", action="store_true")
    args = parser.parse_args()
    if not 0 < args.page_size <= args.window:
        parser.error("--page-size must be from 1 to --window")
    settings = Settings(args.window, args.page_size, args.shuffled, args.fault)
    with Server(Engine(Model(args.model, args.precision), settings), args.port) as server:
        print(f"serving {args.model} at {server.url}", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
