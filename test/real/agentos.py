"""Serves one Agno agent, with chat history and a knowledge base, on loopback.

Usage: agentos.py PORT MODEL_URL JWT_KEY apart|shared
"""

import sys
import zlib

import uvicorn
from agno.agent import Agent
from agno.db.sqlite import SqliteDb
from agno.knowledge.embedder.base import Embedder
from agno.knowledge.knowledge import Knowledge
from agno.models.openai.like import OpenAILike
from agno.os import AgentOS
from agno.os.authz import Authorization
from agno.vectordb.lancedb import LanceDb

DIMENSIONS = 64


class WordCounts(Embedder):
    """Embeds a text as the counts of its hashed words, which needs no model."""

    def get_embedding(self, text: str) -> list[float]:
        counts = [0.0] * DIMENSIONS
        for word in text.lower().split():
            counts[zlib.crc32(word.encode()) % DIMENSIONS] += 1
        return counts

    def get_embedding_and_usage(self, text: str) -> tuple[list[float], None]:
        return self.get_embedding(text), None

    async def async_get_embedding(self, text: str) -> list[float]:
        return self.get_embedding(text)

    async def async_get_embedding_and_usage(self, text: str) -> tuple[list[float], None]:
        return self.get_embedding_and_usage(text)


def main(port: str, model_url: str, jwt_key: str, users: str) -> None:
    db = SqliteDb(db_file="agentos.db")
    embedder = WordCounts(dimensions=DIMENSIONS)
    vectors = LanceDb(uri="vectors", table_name="documents", embedder=embedder)
    agent = Agent(
        id="assistant",
        model=OpenAILike(id="sim", base_url=model_url, api_key="application"),
        db=db,
        add_history_to_context=True,
        knowledge=Knowledge(name="documents", vector_db=vectors, contents_db=db),
        add_knowledge_to_context=True,
        search_knowledge=False,
        telemetry=False,
    )
    server = AgentOS(
        agents=[agent],
        authorization=Authorization(verification_keys=[jwt_key], algorithm="HS256"),
        user_isolation=users == "apart",
        telemetry=False,
    )
    uvicorn.run(server.get_app(), host="127.0.0.1", port=int(port))


if __name__ == "__main__":
    main(*sys.argv[1:])
