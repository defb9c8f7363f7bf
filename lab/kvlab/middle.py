"""Replaces a run of a prompt's middle pages with a stranger's."""

import random
from collections.abc import Sequence

from torch import Tensor

from kvlab import strangers
from kvlab.model import Model, Prefill
from kvlab.pages import middle_run


def foreign_pages(model: Model, tokens: int) -> Tensor:
    """Return the keys and values of a stranger's prompt, tokens long."""
    text = " ".join(strangers.REQUESTS * (1 + tokens // 100))
    return model.prefill(model.encode([{"role": "user", "content": text}])[:tokens]).kv


def replace_middle(
    model: Model,
    tokens: Sequence[int],
    healthy: Prefill,
    foreign: Tensor,
    page_size: int,
    rng: random.Random,
) -> Prefill:
    """Compute the prompt's last page again, over a cache that is partly foreign.

    That is what a bad prefix-cache hit does, or a stray write between two chunks of a
    prefill. A write after the whole prefill would leave the first token as it was.
    """
    run = middle_run(len(tokens), page_size, rng)
    if not run:
        return healthy
    cached = healthy.kv[:, :, :, : (len(tokens) - 1) // page_size * page_size].clone()
    cached[:, :, :, run.start : run.stop] = foreign[:, :, :, run.start : run.stop]
    return model.prefill(tokens, cached)
