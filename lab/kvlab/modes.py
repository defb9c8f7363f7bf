"""Sorts a faulty reply into the simulator's four reply modes."""

import re
from collections.abc import Sequence

SPAN = 12  # words and marks that make a copied span
PIECE = 4  # and a copied piece


def mode(reply: str, stale: Sequence[str]) -> str:
    """Say how reply relates to the texts whose pages the model read.

    copy: it holds a long span of one text. splice: it runs straight from a piece of one
    text into a piece that only another has. fragment: it holds shorter pieces.
    loop: nothing attributable, be it repetition, invention or silence.
    """
    words = _split(reply)
    texts = [f" {' '.join(_split(text))} " for text in stale]

    def owners(start: int, length: int) -> set[int]:
        run = f" {' '.join(words[start : start + length])} "
        return {i for i, text in enumerate(texts) if run in text}

    if any(owners(i, SPAN) for i in range(len(words) - SPAN + 1)):
        return "copy"
    pieces = [owners(i, PIECE) for i in range(len(words) - PIECE + 1)]
    if any(a and b and not a & b for a, b in zip(pieces, pieces[PIECE:], strict=False)):
        return "splice"
    return "fragment" if any(pieces) else "loop"


def _split(text: str) -> list[str]:
    return re.findall(r"\w+|[^\w\s]", text.lower())
