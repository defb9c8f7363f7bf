"""Trials of one design: healthy answers, then the same requests' pages read stale."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import cycle

import torch
from torch import Tensor

from kvlab import modes, strangers
from kvlab.bridge import Bridge
from kvlab.counts import Cell
from kvlab.designs import Design
from kvlab.engine import Settings
from kvlab.model import SAMPLERS, Model, Prefill, Reply
from kvlab.pool import STAND_IN, Pool

WINDOW = 512
PREFILL_TOKENS = Settings(WINDOW, fault="cloudflare").prefill_tokens
ALLOWANCE = 64
BATCH_BYTES = 2**30  # of keys and values decoded together
OWNERS = 10  # requests that last used a pool
FIRST_ID = 1000  # the wording was chosen on lower ones
RECEIVER = 1  # a marker that is in no page


@dataclass(frozen=True)
class Owner:
    """A finished request, as it left its pages."""

    text: str
    kv: Tensor


@dataclass(frozen=True)
class Probe:
    marker_id: int
    text: str
    prefill: Prefill


@dataclass(frozen=True)
class Trial:
    seen: Prefill  # by decode
    own: int
    stale: Sequence[Owner] = ()


class Trials:
    def __init__(self, model: Model, bridge: Bridge, design: Design, probes: int) -> None:
        self._model, self._bridge, self._design = model, bridge, design
        self._ids = range(FIRST_ID, FIRST_ID + probes)
        self._markers = [design.codec.spell(marker_id) for marker_id in self._ids]
        self._stand_in = model.prefill(STAND_IN)
        self._batch = min(32, BATCH_BYTES // model.empty_kv(WINDOW).nbytes)
        self._answered: dict[str, list[Reply]] = {}

    def run(self, cell: Cell, trials: int) -> Counter[str]:
        """Count what the replies hold. A healthy cell has at most one trial for each probe."""
        count: Counter[str] = Counter()
        if cell.fault == "none":
            for probe, reply in zip(self._probes[:trials], self._answers(cell), strict=False):
                count.update(self._judge(Trial(probe.prefill, probe.marker_id), reply.text))
            return count
        rng = random.Random(repr(cell))
        pending = (self._stale if cell.fault == "cloudflare" else self._overwritten)(cell, rng)
        for done in range(0, trials, self._batch):
            batch = [next(pending) for _ in range(min(self._batch, trials - done))]
            torch.manual_seed(rng.getrandbits(32))
            # Once a stale reply has leaked, the rest of it changes nothing.
            until = self._markers if cell.fault == "cloudflare" else ()
            seen = [trial.seen for trial in batch]
            replies = self._model.decode(seen, ALLOWANCE, SAMPLERS[cell.sampler], until)
            for trial, reply in zip(batch, replies, strict=True):
                count.update(self._judge(trial, reply.text))
        return count

    def _judge(self, trial: Trial, reply: str) -> list[str]:
        reading = self._design.codec.read(reply, trial.own, self._ids)
        ends = self._bridge.write(trial.own)
        holds = {
            "trials": True,
            "right": reading.right,
            "head": ends["head"] in reply.lower(),
            "tail": ends["tail"] in reply.lower(),
            "leak": reading.leak,
            "part": reading.leak or reading.fragment,
            "flagged": reading.leak or reading.fragment or not reading.right,
            "decoy": reading.decoy,
        }
        if trial.stale:
            holds[modes.mode(reply, [owner.text for owner in trial.stale])] = True
        return [measure for measure, held in holds.items() if held]

    def _stale(self, cell: Cell, rng: random.Random) -> Iterator[Trial]:
        """The receiver's prompt does not fit, so only the stand-in's token is written."""
        ours = OWNERS * cell.ours // 100
        donors = [
            _owner(probe.text, probe.prefill, reply)
            for probe, reply in zip(self._probes, self._answers(cell), strict=True)
        ]
        while True:
            owners = rng.sample(donors, ours)
            if ours < OWNERS:
                owners += rng.sample(_strangers(self._model), OWNERS - ours)
            rng.shuffle(owners)
            pool = self._used_pool(owners, cell, rng)
            tokens = rng.randint(PREFILL_TOKENS + 1, WINDOW - ALLOWANCE)
            table = pool.take(tokens)
            pool.write(table, self._stand_in.kv)
            yield Trial(Prefill(pool.read(table, tokens), self._stand_in.logits), RECEIVER, owners)

    def _used_pool(self, owners: Sequence[Owner], cell: Cell, rng: random.Random) -> Pool:
        """Return a pool that owners filled together, and have left."""
        pages = sum(-(-owner.kv.shape[3] // cell.page_size) for owner in owners)
        shuffle = rng if cell.shuffled else None
        pool = Pool(self._model, pages * cell.page_size, cell.page_size, shuffle)
        tables = [pool.take(owner.kv.shape[3]) for owner in owners]
        for owner, table in zip(owners, tables, strict=True):
            pool.write(table, owner.kv)
            pool.release(table)
        return pool

    def _overwritten(self, cell: Cell, rng: random.Random) -> Iterator[Trial]:
        """A cancelled donor's transfer lands on pages that a receiver has just filled."""
        for receiver in cycle(self._probes):
            donor = rng.choice([probe for probe in self._probes if probe is not receiver])
            pool = Pool(self._model, WINDOW, cell.page_size, rng if cell.shuffled else None)
            old_table = pool.take(donor.prefill.length)
            pool.release(old_table)
            table = pool.take(receiver.prefill.length)
            pool.write(table, receiver.prefill.kv)
            pool.write(old_table, donor.prefill.kv)
            seen = Prefill(pool.read(table, receiver.prefill.length), receiver.prefill.logits)
            yield Trial(seen, receiver.marker_id)

    @cached_property
    def _probes(self) -> list[Probe]:
        """Prompts that fill 75 to 100% of the prefill pool, to within a sentence or two."""
        probes = []
        for marker_id in self._ids:
            limit = random.Random(marker_id).randint(PREFILL_TOKENS * 3 // 4, PREFILL_TOKENS)
            texts = (self._design.prompt(marker_id, size) for size in range(6 * limit, 0, -40))
            text = next(text for text in texts if len(_ask(self._model, text)) <= limit)
            probes.append(Probe(marker_id, text, self._model.prefill(_ask(self._model, text))))
        return probes

    def _answers(self, cell: Cell) -> list[Reply]:
        """Return a healthy server's answer to each probe."""
        if cell.sampler not in self._answered:
            torch.manual_seed(0)
            prefills = [probe.prefill for probe in self._probes]
            sampler = SAMPLERS[cell.sampler]
            self._answered[cell.sampler] = [
                reply
                for i in range(0, len(prefills), self._batch)
                for reply in self._model.decode(prefills[i : i + self._batch], ALLOWANCE, sampler)
            ]
        return self._answered[cell.sampler]


@cache
def _strangers(model: Model) -> list[Owner]:
    torch.manual_seed(0)
    prefills = [model.prefill(_ask(model, text)) for text in strangers.REQUESTS]
    replies = model.decode(prefills, 256, SAMPLERS["default"])
    return list(map(_owner, strangers.REQUESTS, prefills, replies))


def _owner(prompt: str, prefill: Prefill, reply: Reply) -> Owner:
    return Owner(f"{prompt}\n{reply.text}", torch.cat([prefill.kv, reply.kv], dim=3))


def _ask(model: Model, text: str) -> list[int]:
    return model.encode([{"role": "user", "content": text}])
