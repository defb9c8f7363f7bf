"""An OpenAI-style chat server on loopback, around the lab's engine."""

import argparse
import json
import select
import threading
import uuid
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from kvlab.engine import FAULTS, Engine, Settings, TooLongError
from kvlab.model import SAMPLERS, SMALL_MODEL, Model, Reply, Sampler

MAX_BODY = 1 << 20


class Server(ThreadingHTTPServer):
    """Takes any key: the faults do not care whose pages they read."""

    def __init__(self, engine: Engine, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.engine = engine
        self.turn = threading.Lock()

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
        engine = self.server.engine
        try:
            request = self._read_request()
            tokens = engine.model.encode(request["messages"])
            allowance, sampler = _decoding(request)
            engine.admit(tokens)
        except TooLongError as error:
            self._refuse(400, "context_length_exceeded", str(error))
            return
        except (ValueError, KeyError, TypeError) as error:
            self._refuse(400, "invalid_request", f"cannot read the request: {error!r}")
            return
        with self.server.turn:
            prefill = engine.prefill(tokens)
            if self._client_left():
                engine.cancel(prefill)
                return
            reply = engine.decode(prefill, len(tokens), allowance, sampler)
        self._answer(reply, len(tokens), streamed=bool(request.get("stream")))

    def _read_request(self) -> Any:
        size = int(self.headers.get("Content-Length", 0))
        if not 0 < size <= MAX_BODY:
            raise ValueError(f"Content-Length must be from 1 to {MAX_BODY}")
        return json.loads(self.rfile.read(size))

    def _client_left(self) -> bool:
        """With its request read, a connection turns readable only when it closes."""
        return bool(select.select([self.connection], [], [], 0)[0])

    def _answer(self, reply: Reply, prompt_tokens: int, *, streamed: bool) -> None:
        message = {"role": "assistant", "content": reply.text}
        body = {
            "id": f"chatcmpl-{uuid.uuid4().hex}",
            "object": "chat.completion.chunk" if streamed else "chat.completion",
            "model": self.server.engine.model.name,
            "choices": [
                {
                    "index": 0,
                    "delta" if streamed else "message": message,
                    "finish_reason": "stop" if reply.stopped else "length",
                }
            ],
            "usage": {
                "prompt_tokens": prompt_tokens,
                "completion_tokens": reply.tokens,
                "total_tokens": prompt_tokens + reply.tokens,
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
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--fault", choices=FAULTS, default="none")
    parser.add_argument("--window", type=int, default=Settings.window)
    parser.add_argument("--page-size", type=int, default=Settings.page_size)
    parser.add_argument("--shuffled", action="store_true")
    args = parser.parse_args()
    if not 0 < args.page_size <= args.window:
        parser.error("--page-size must be from 1 to --window")
    settings = Settings(args.window, args.page_size, args.shuffled, args.fault)
    with Server(Engine(Model(args.model), settings), args.port) as server:
        print(f"serving {args.model} at {server.url}", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
