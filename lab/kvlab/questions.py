"""Trials of version 2's questions, under the faults that can leave an own answer right."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from torch import Tensor

from kvlab.bridge import CONTROL, DENSE, LISTENER, MIDDLE, Answer, Bridge
from kvlab.designs import RIGHT
from kvlab.memory import with_note
from kvlab.middle import foreign_pages, replace_middle
from kvlab.model import SAMPLERS, Model, Prefill, choice

FIRST_ID = 2000  # the wording was chosen on lower ones
SHORT, LONG = 600, 1500  # bytes
PAGE = 16
ALLOWANCE = 40
BATCH = 16
COMPARED = 5  # of the first token's likeliest values
SHIFTS = (0.1, 0.25, 0.5, 1)  # nats


@dataclass(frozen=True)
class Result:
    condition: str
    holds: dict[str, bool]
    reply: str


@dataclass(frozen=True)
class Probe:
    seed: int
    written: Answer
    tokens: list[int]
    prefill: Prefill


class Questions:
    def __init__(self, model: Model, bridge: Bridge, probes: int) -> None:
        self._model, self._bridge = model, bridge
        self._seeds = range(FIRST_ID, FIRST_ID + probes)
        self._rng = random.Random(0)

    def run(self) -> Iterator[Result]:
        yield from self._listeners()
        yield from self._first_words()
        yield from self._middles(facts=4)
        yield from self._middles(facts=1)
        yield from self._donors()

    def _listeners(self) -> Iterator[Result]:
        yield from self._read("listener", self._probes(LISTENER, 0))
        yield from self._read("listener, foreign-context", self._probes(LISTENER, 0, noted=True))
        yield from self._read("control", self._probes(CONTROL, 0))

    def _first_words(self) -> Iterator[Result]:
        probes = self._probes(DENSE, SHORT, lead=True)
        yield from self._read("lead", probes)
        # The neighbour is one that obeyed or not, as it would be on a server.
        mixed = [
            replace(p, prefill=replace(p.prefill, logits=probes[i - 1].prefill.logits))
            for i, p in enumerate(probes)
        ]
        yield from self._read("lead, first-token", mixed)
        yield from self._read("named", self._probes(DENSE, SHORT, named=True))

    def _donors(self) -> Iterator[Result]:
        probes = self._probes(DENSE, LONG * 3 // 4)
        yield from self._read("dense, middle-pages", [self._damaged(p) for p in probes])
        mixed = [
            replace(p, prefill=replace(p.prefill, kv=probes[i - 1].prefill.kv))
            for i, p in enumerate(probes)
        ]
        yield from self._read("dense, mixed-rows", mixed)
        yield from self._read("dense, foreign-context", self._probes(DENSE, SHORT, noted=True))

    def _middles(self, facts: int) -> Iterator[Result]:
        """Depths are spread evenly. Each prompt is also compared with a twin."""
        depths = [100 * i // (len(self._seeds) - 1) for i in range(len(self._seeds))]
        healthy = [
            self._probe(seed, MIDDLE, LONG, facts=facts, depth=depth)
            for seed, depth in zip(self._seeds, depths, strict=True)
        ]
        faulty = [self._damaged(p) for p in healthy]
        for name, probes in ((f"{facts} facts", healthy), (f"{facts} facts, middle-pages", faulty)):
            for probe, depth, reply in zip(probes, depths, self._replies(probes), strict=True):
                right = all(number in reply for number in probe.written["numbers"])
                third = ("first", "second", "last")[depth * 3 // 101]
                yield Result(name, {"right": right, f"right in the {third} third": right}, reply)
        for whole, damaged in zip(healthy, faulty, strict=True):
            # Computed in two chunks, the same prompt is rounded differently.
            cut = self._rng.randrange(1, len(whole.tokens) // PAGE) * PAGE
            chunked = self._model.prefill(whole.tokens, whole.prefill.kv[:, :, :, :cut])
            for name, a, b in (
                ("both healthy", whole.prefill, chunked),
                ("one faulty", whole.prefill, damaged.prefill),
                ("both faulty", damaged.prefill, self._damaged(whole).prefill),
            ):
                nats = shift(choice(a.logits, 0).top, choice(b.logits, 0).top)
                holds = {f"over {limit} nats": nats > limit for limit in SHIFTS}
                yield Result(f"{facts} facts, twins, {name}", holds, f"{nats:.3f}")

    def _read(self, condition: str, probes: Sequence[Probe]) -> Iterator[Result]:
        """Each probe's neighbour, and the donor of its note, is the one before it."""
        for i, (probe, reply) in enumerate(zip(probes, self._replies(probes), strict=True)):
            own = self._bridge.scan(reply, probe.seed, self._seeds)
            other = self._bridge.scan(reply, self._seeds[i - 1], ())
            holds = {
                "right": own["recall"] >= RIGHT,
                "leak": self._seeds[i - 1] in own["whole"],
                "verbatim": other["marker"] in reply,
                "seven words": other["recall"] >= 7 / 8,
                "decoy": own["decoys"] > 0,
            }
            if condition.startswith(("lead", "named")):
                holds["own first word"] = reply.startswith(own["first_word"])
                holds["neighbour's first word"] = reply.startswith(other["first_word"])
            if condition == "named":
                holds["name"] = own["name"] in reply
            yield Result(condition, holds, reply)

    def _replies(self, probes: Sequence[Probe]) -> Iterator[str]:
        for i in range(0, len(probes), BATCH):
            batch = [probe.prefill for probe in probes[i : i + BATCH]]
            yield from (r.text for r in self._model.decode(batch, ALLOWANCE, SAMPLERS["greedy"]))

    def _probes(self, form: int, size: int, *, noted: bool = False, **spec: int) -> list[Probe]:
        donors = [self._bridge.write(seed, SHORT, version=2)["prompt"] for seed in self._seeds]
        return [
            self._probe(seed, form, size, donors[i - 1] if noted else "", **spec)
            for i, seed in enumerate(self._seeds)
        ]

    def _probe(self, seed: int, form: int, size: int, note: str = "", /, **spec: int) -> Probe:
        written = self._bridge.write(seed, size, form, version=2, **spec)
        messages = [{"role": "user", "content": written["prompt"]}]
        tokens = self._model.encode(with_note(messages, note) if note else messages)
        return Probe(seed, written, tokens, self._model.prefill(tokens))

    def _damaged(self, p: Probe) -> Probe:
        prefill = replace_middle(self._model, p.tokens, p.prefill, self._foreign, PAGE, self._rng)
        return replace(p, prefill=prefill)

    @cached_property
    def _foreign(self) -> Tensor:
        return foreign_pages(self._model, LONG // 3)


def shift(a: dict[int, float], b: dict[int, float]) -> float:
    """Return how far any of a's likeliest tokens has moved in b, at the least."""
    floor = min(b.values())
    return max(
        abs(logprob - b[token]) if token in b else logprob - floor
        for token, logprob in list(a.items())[:COMPARED]
    )
