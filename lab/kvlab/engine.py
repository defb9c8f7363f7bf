"""Prefill and decode as separate workers joined by a paged pool, and their faults."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle

from torch import Tensor

from kvlab.middle import foreign_pages, replace_middle
from kvlab.model import Model, Prefill, Reply, Sampler
from kvlab.pool import STAND_IN, Pool

# docs/lab.md describes each. foreign-context is the server's, and the rest are the engine's.
FAULTS = (
    "none",
    "cloudflare",
    "late-write",
    "foreign-context",
    "middle-pages",
    "mixed-rows",
    "first-token",
)


class TooLongError(Exception):
    pass


@dataclass(frozen=True)
class Settings:
    window: int = 1024
    page_size: int = 16
    shuffled: bool = False
    fault: str = "none"

    @property
    def prefill_tokens(self) -> int:
        """The prefill pool's size: as short of the window as it was in the incident."""
        return self.window * 681_280 // 1_048_576 if self.fault == "cloudflare" else self.window


@dataclass(frozen=True)
class Request:
    tokens: Sequence[int]
    allowance: int
    sampler: Sampler
    cancelled: Callable[[], bool] = lambda: False


class Engine:
    """Serves one batch at a time."""

    def __init__(self, model: Model, settings: Settings) -> None:
        self.model = model
        self.settings = settings
        shuffle = random.Random(0) if settings.shuffled else None
        self._pool = Pool(model, 2 * settings.window, settings.page_size, shuffle)
        self._rng = random.Random(0)
        self._every_fourth = cycle((False, False, False, True))
        self._in_flight: tuple[list[int], Prefill] | None = None

    def admit(self, tokens: Sequence[int]) -> None:
        if len(tokens) >= self.settings.window:
            raise TooLongError(
                f"This model's maximum context length is {self.settings.window} tokens. "
                f"However, your request has {len(tokens)} input tokens."
            )

    def serve(self, batch: Sequence[Request]) -> list[Reply | None]:
        """Prefill the whole batch, then answer each request that is still wanted."""
        prefills = self._mix([self.prefill(request.tokens) for request in batch])
        replies: list[Reply | None] = []
        for request, prefill in zip(batch, prefills, strict=True):
            if request.cancelled():
                self.cancel(prefill)
                replies.append(None)
                continue
            # A row that has another's pages has its length too.
            tokens = prefill.length if self.settings.fault == "mixed-rows" else len(request.tokens)
            replies.append(self.decode(prefill, tokens, request.allowance, request.sampler))
        return replies

    def prefill(self, tokens: Sequence[int]) -> Prefill:
        fits = len(tokens) <= self.settings.prefill_tokens
        prefill = self.model.prefill(tokens if fits else STAND_IN)
        if self.settings.fault == "middle-pages":
            size = self.settings.page_size
            return replace_middle(self.model, tokens, prefill, self._foreign, size, self._rng)
        return prefill

    @cached_property
    def _foreign(self) -> Tensor:
        return foreign_pages(self.model, self.settings.window)

    def _mix(self, rows: list[Prefill]) -> list[Prefill]:
        if self.settings.fault == "mixed-rows":
            return [replace(row, kv=rows[-1].kv) for row in rows]
        if self.settings.fault == "first-token" and len(rows) > 1:
            return [
                replace(row, logits=rows[i - 1].logits) if next(self._every_fourth) else row
                for i, row in enumerate(rows)
            ]
        return rows

    def cancel(self, prefill: Prefill) -> None:
        """Free the pages of a request whose client left before its first token."""
        table = self._pool.take(prefill.length)
        self._pool.release(table)
        if self.settings.fault == "late-write":
            self._in_flight = table, prefill

    def decode(self, prefill: Prefill, tokens: int, allowance: int, sampler: Sampler) -> Reply:
        """Answer a prompt that is said to be tokens long, from the pool alone."""
        allowance = min(allowance, self.settings.window - tokens)
        table = self._pool.take(tokens + allowance)
        try:
            self._pool.write(table, prefill.kv)
            if self._in_flight:
                old_table, late = self._in_flight
                self._pool.write(old_table, late.kv)
                self._in_flight = None
            seen = Prefill(self._pool.read(table, tokens), prefill.logits)
            (reply,) = self.model.decode([seen], allowance, sampler)
            self._pool.write(table, reply.kv, start=tokens)
        finally:
            self._pool.release(table)
        return reply
