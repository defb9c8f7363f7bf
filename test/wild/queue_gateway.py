"""A gateway that hands requests to workers through Redis.

Each request waits on a key of its own, so only redis-py can mix up the replies.
Usage: queue_gateway.py PORT REDIS_PORT UPSTREAM_URL
"""

import asyncio
import json
import sys
import uuid

from aiohttp import ClientSession, web
from redis.asyncio import Redis

ROUTE = "/v1/chat/completions"
WORKERS = 32


class Gateway:
    def __init__(self, redis_port: int) -> None:
        # Callers wait on a pool of their own. In a shared one, a push would be the
        # next to use a spoilt connection, and would swallow the stray reply.
        self.queue = Redis(host="127.0.0.1", port=redis_port)
        self.waiting = Redis(host="127.0.0.1", port=redis_port)

    async def health(self, _: web.Request) -> web.Response:
        await self.queue.ping()
        return web.Response()

    async def handle(self, request: web.Request) -> web.Response:
        job = {
            "reply_to": str(uuid.uuid4()),
            "key": request.headers.get("Authorization", ""),
            "body": await request.text(),
        }
        await asyncio.shield(self.queue.rpush("jobs", json.dumps(job)))
        _, reply = await self.waiting.blpop(job["reply_to"])
        return web.Response(**json.loads(reply))

    async def work(self, upstream: ClientSession) -> None:
        while True:
            _, text = await self.queue.blpop("jobs")
            job = json.loads(text)
            headers = {"Authorization": job["key"], "Content-Type": "application/json"}
            async with upstream.post(ROUTE, data=job["body"], headers=headers) as response:
                reply = {
                    "status": response.status,
                    "content_type": response.content_type,
                    "text": await response.text(),
                }
            await self.queue.rpush(job["reply_to"], json.dumps(reply))


async def main(port: int, redis_port: int, upstream_url: str) -> None:
    gateway = Gateway(redis_port)
    app = web.Application()
    app.add_routes([web.get("/health", gateway.health), web.post(ROUTE, gateway.handle)])
    # A caller that hangs up cancels its handler, in the middle of BLPOP.
    runner = web.AppRunner(app, handler_cancellation=True)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port).start()
    async with ClientSession(upstream_url) as upstream:
        await asyncio.gather(*(gateway.work(upstream) for _ in range(WORKERS)))


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]))
