"""Log-probabilities, asked for and given as in OpenAI's chat API."""

from typing import Any

from kvlab.model import TOP_LOGPROBS, Model, Reply


def wanted(request: Any) -> int | None:
    """Return how many of the likeliest tokens request asks for, or None for no logprobs."""
    top = request.get("top_logprobs")
    if top is None:
        return 0 if request.get("logprobs") else None
    if not request.get("logprobs"):
        raise ValueError("top_logprobs needs logprobs to be true")
    if not isinstance(top, int) or not 0 <= top <= TOP_LOGPROBS:
        raise ValueError(f"top_logprobs must be a whole number from 0 to {TOP_LOGPROBS}")
    return top


def describe(model: Model, reply: Reply, top: int) -> dict[str, object]:
    """Return a choice's logprobs: the model's own, before temperature and filters."""

    def entry(token: int, logprob: float) -> dict[str, object]:
        text: str = model.tokenizer.decode([token])
        whole = "\N{REPLACEMENT CHARACTER}" not in text  # not part of a character
        return {"token": text, "logprob": logprob, "bytes": list(text.encode()) if whole else None}

    content = [
        entry(c.token, c.logprob) | {"top_logprobs": [entry(*e) for e in list(c.top.items())[:top]]}
        for c in reply.choices
    ]
    return {"content": content, "refusal": None}
