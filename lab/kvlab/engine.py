"""Prefill and decode as separate workers joined by a paged pool, with two faults."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from kvlab.model import Model, Prefill, Reply, Sampler
from kvlab.pool import STAND_IN, Pool

# cloudflare: a prompt too long for the prefill pool is swapped for a stand-in and still
# decoded. late-write: a cancelled request's transfer lands after its pages have gone to
# the next request.
FAULTS = ("none", "cloudflare", "late-write")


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


class Engine:
    """Serves one request at a time."""

    def __init__(self, model: Model, settings: Settings) -> None:
        self.model = model
        self.settings = settings
        shuffle = random.Random(0) if settings.shuffled else None
        self._pool = Pool(model, 2 * settings.window, settings.page_size, shuffle)
        self._in_flight: tuple[list[int], Prefill] | None = None

    def admit(self, tokens: Sequence[int]) -> None:
        if len(tokens) >= self.settings.window:
            raise TooLongError(
                f"This model's maximum context length is {self.settings.window} tokens. "
                f"However, your request has {len(tokens)} input tokens."
            )

    def prefill(self, tokens: Sequence[int]) -> Prefill:
        fits = len(tokens) <= self.settings.prefill_tokens
        return self.model.prefill(tokens if fits else STAND_IN)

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
