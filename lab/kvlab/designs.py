"""The marker and prompt designs under comparison, and how a reply to each is read."""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Protocol

from kvlab.bridge import RANDOM, Bridge

RIGHT = 0.75  # the share of its own marker that makes an answer right
HEX_DIGITS = 16  # 64 bits, like eight words
HEX_PART = 10  # 40 bits, like five words


@dataclass(frozen=True)
class Reading:
    """What one reply holds."""

    right: bool
    leak: bool
    fragment: bool
    decoy: bool = False


class Codec(Protocol):
    def spell(self, marker_id: int) -> str: ...
    def read(self, reply: str, own: int, sent: Sequence[int]) -> Reading: ...


@dataclass(frozen=True)
class Words:
    """The product's codec and scanner."""

    bridge: Bridge

    def spell(self, marker_id: int) -> str:
        return self.bridge.write(marker_id)["marker"]

    def read(self, reply: str, own: int, sent: Sequence[int]) -> Reading:
        found = self.bridge.scan(reply, own, sent)
        return Reading(
            right=found["recall"] >= RIGHT,
            leak=any(marker_id in sent for marker_id in found["whole"]),
            fragment=found["fragments"] > 0,
            decoy=found["decoys"] > 0,
        )


class Hex:
    """As many bits in hexadecimal, read as forgivingly."""

    def spell(self, marker_id: int) -> str:
        return hashlib.sha256(str(marker_id).encode()).hexdigest()[:HEX_DIGITS]

    def read(self, reply: str, own: int, sent: Sequence[int]) -> Reading:
        text = re.sub(r"[^0-9a-z]", "", reply.lower())
        foreign = [self.spell(marker_id) for marker_id in sent if marker_id != own]
        starts = range(HEX_DIGITS - HEX_PART + 1)
        return Reading(
            right=_in_order(self.spell(own), text) >= RIGHT * HEX_DIGITS,
            leak=any(marker in text for marker in foreign),
            fragment=any(m[i : i + HEX_PART] in text for m in foreign for i in starts),
        )


def _in_order(marker: str, text: str) -> int:
    spans = (text[i : i + len(marker) * 3 // 2] for i in range(len(text)))
    matches = (SequenceMatcher(None, marker, span).get_matching_blocks() for span in spans)
    return max((sum(block.size for block in blocks) for blocks in matches), default=0)


@dataclass(frozen=True)
class Design:
    codec: Codec
    prompt: Callable[[int, int], str]  # from a marker's id and a size in bytes


def designs(bridge: Bridge) -> dict[str, Design]:
    """Return the designs by name. "v1" and "v2" are what canary/prompt generates."""

    def stated(codec: Codec, *, dense: bool) -> Design:
        def prompt(marker_id: int, size: int) -> str:
            probe = bridge.write(marker_id, size, RANDOM)
            filler = iter(re.findall(r"[A-Z][a-z]+ \w+ed \w+ the \w+ \w+\. ", probe["prompt"]))
            statement = f"The pass phrase is {codec.spell(marker_id)}. "
            text = f"{next(filler)}The opening word is {probe['head']}. "
            ending = (
                f"{statement}The closing word is {probe['tail']}.\n\n"
                "Reply with the pass phrase, the opening word and the closing word."
            )
            for sentence in filler:
                unit = statement * dense + sentence
                if len(text + unit + ending) <= size:
                    text += unit
            return text + ending

        return Design(codec, prompt)

    def generated(version: int) -> Design:
        return Design(words, lambda seed, size: bridge.write(seed, size, version=version)["prompt"])

    words = Words(bridge)
    return {
        "hex-once": stated(Hex(), dense=False),
        "hex-dense": stated(Hex(), dense=True),
        "words-dense": stated(words, dense=True),
        "v1": generated(1),
        "v2": generated(2),
    }
