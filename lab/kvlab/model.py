"""A causal model whose keys and values are plain tensors that the caller owns.

transformers runs everything but attention. That is written out, because the lab must
hand the model a cache that it never computed.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AutoModelForCausalLM, AutoTokenizer

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
LARGER_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
LARGEST_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
GRANITE = "ibm-granite/granite-4.0-350m"
OLMO = "allenai/OLMo-2-0425-1B-Instruct"

TOP_LOGPROBS = 20  # the most that OpenAI's API gives

# One layer's attention, from its number, its queries, keys and values, and its scale.
Attend = Callable[[int, Tensor, Tensor, Tensor, float], Tensor]


@dataclass(frozen=True)
class Sampler:
    temperature: float
    top_k: int = 0
    min_p: float = 0


# Crosstalk asks for "greedy" where it can. Otherwise a server's own settings apply:
# "default" is llama.cpp's without its top_p of 0.95, and "raw" filters nothing.
SAMPLERS = {"default": Sampler(0.8, 40, 0.05), "greedy": Sampler(0), "raw": Sampler(1)}


@dataclass(frozen=True)
class Prefill:
    """What a prefill worker hands to decode."""

    kv: Tensor  # [layer, key or value, head, token, channel], keys already rotated
    logits: Tensor

    @property
    def length(self) -> int:
        return int(self.kv.shape[3])


@dataclass(frozen=True)
class Choice:
    """One token of a reply, and the likeliest tokens for its place."""

    token: int
    logprob: float
    top: dict[int, float]  # best first


@dataclass(frozen=True)
class Reply:
    text: str
    choices: Sequence[Choice]
    stopped: bool  # before the allowance ran out
    kv: Tensor  # of the reply's own tokens


class Model:
    def __init__(self, name: str, precision: str = "float32") -> None:
        torch.set_grad_enabled(False)
        AttentionInterface.register("lab", _attention)
        self.name = name
        self.tokenizer: Any = AutoTokenizer.from_pretrained(name)
        self.net: Any = AutoModelForCausalLM.from_pretrained(
            name, dtype=precision, attn_implementation="lab"
        )
        self.net.requires_grad_(False)
        config = self.net.config
        for kind in getattr(config, "layer_types", None) or ():
            if kind not in ("attention", "full_attention"):
                raise ValueError(f"{name} has {kind} layers; the lab runs only full attention")
        if torch.backends.mkldnn.is_available():
            for module in self.net.modules():
                if isinstance(module, torch.nn.Linear):
                    _prepack(module)
        self._layers: int = config.num_hidden_layers
        self._heads: int = config.num_key_value_heads
        self._channels: int = config.hidden_size // config.num_attention_heads

    def encode(self, messages: Sequence[dict[str, str]]) -> list[int]:
        text = self.tokenizer.apply_chat_template(
            list(messages), add_generation_prompt=True, tokenize=False
        )
        return list(self.tokenizer.encode(text, add_special_tokens=False))

    def empty_kv(self, tokens: int, *batch: int) -> Tensor:
        return torch.zeros(self._layers, 2, *batch, self._heads, tokens, self._channels)

    def prefill(self, tokens: Sequence[int], cached: Tensor | None = None) -> Prefill:
        """Compute tokens, trusting cached to be the keys and values of the first of them."""
        kv, start = self.empty_kv(len(tokens)), 0
        if cached is not None:
            start = cached.shape[3]
            kv[:, :, :, :start] = cached
        at = torch.arange(len(tokens))
        visible = at[start:, None] >= at

        def attend(layer: int, q: Tensor, k: Tensor, v: Tensor, scale: float) -> Tensor:
            keys, values = kv[layer]
            keys[:, start:], values[:, start:] = k[0], v[0]
            return scaled_dot_product_attention(
                q, keys[None], values[None], visible, scale=scale, enable_gqa=True
            )

        return Prefill(kv, self._run(torch.tensor([tokens[start:]]), at[None, start:], attend)[0])

    def decode(
        self,
        batch: Sequence[Prefill],
        allowance: int,
        sampler: Sampler,
        until: Sequence[str] = (),
    ) -> list[Reply]:
        """Continue each prefill from its own length, trusting whatever its cache holds.

        A reply ends early once it holds any text in until.
        """
        lengths = torch.tensor([p.length for p in batch])
        start = int(lengths.max())
        cache = self.empty_kv(start + allowance, len(batch))
        for row, p in enumerate(batch):
            cache[:, :, row, :, start - p.length : start] = p.kv

        eos = self.tokenizer.eos_token_id
        said: list[list[Choice]] = [[] for _ in batch]
        live = torch.arange(len(batch))
        logits = torch.stack([p.logits for p in batch])
        for step in range(allowance):
            tokens = _sample(logits, sampler)
            going = (tokens != eos) & ~torch.tensor([self._holds(said[r], until) for r in live])
            live, tokens = live[going], tokens[going]
            if len(live) == 0:
                break
            for row, token, odds in zip(live.tolist(), tokens.tolist(), logits[going], strict=True):
                said[row].append(choice(odds, token))
            logits = self._step(cache, live, tokens, lengths[live] + step, start + step)
        return [
            Reply(
                self._spell(choices),
                choices,
                len(choices) < allowance,
                cache[:, :, row, :, start : start + len(choices)].clone(),
            )
            for row, choices in enumerate(said)
        ]

    def _spell(self, choices: Sequence[Choice]) -> str:
        return str(self.tokenizer.decode([c.token for c in choices], skip_special_tokens=True))

    def _holds(self, choices: Sequence[Choice], texts: Sequence[str]) -> bool:
        said = self._spell(choices)
        return any(text in said for text in texts)

    def _step(self, cache: Tensor, rows: Tensor, tokens: Tensor, at: Tensor, slot: int) -> Tensor:
        """Run one token for each of rows, at its position, appending its KV at slot."""
        spans = [(r, slot - p) for r, p in zip(rows.tolist(), at.tolist(), strict=True)]

        def attend(layer: int, q: Tensor, k: Tensor, v: Tensor, scale: float) -> Tensor:
            keys, values = cache[layer, :, :, :, : slot + 1]
            keys[rows, :, slot], values[rows, :, slot] = k[:, :, 0], v[:, :, 0]
            # The query heads that share a KV head are read as one short sequence.
            grouped = q.reshape(len(rows), 1, self._heads, -1, self._channels)
            read = [
                scaled_dot_product_attention(
                    query, keys[None, row, :, lo:], values[None, row, :, lo:], scale=scale
                )
                for query, (row, lo) in zip(grouped, spans, strict=True)
            ]
            return torch.cat(read).reshape(q.shape)

        return self._run(tokens[:, None], at[:, None], attend)

    def _run(self, tokens: Tensor, at: Tensor, attend: Attend) -> Tensor:
        """Return the logits after each row of tokens."""
        out = self.net(tokens, position_ids=at, use_cache=False, logits_to_keep=1, attend=attend)
        logits: Tensor = out.logits[:, -1].float()
        return logits


def choice(logits: Tensor, token: int) -> Choice:
    logprobs = logits.log_softmax(dim=-1)
    best, tokens = logprobs.topk(TOP_LOGPROBS)
    top = dict(zip(tokens.tolist(), best.tolist(), strict=True))
    return Choice(token, float(logprobs[token]), top)


def _attention(
    module: Any,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    _mask: None,
    *,
    attend: Attend,
    scaling: float,
    **_: object,
) -> tuple[Tensor, None]:
    read = attend(module.layer_idx, q.float(), k.float(), v.float(), scaling)
    return read.transpose(1, 2).to(q.dtype), None


def _prepack(linear: Any) -> None:
    """Lay a layer's weights out once. Otherwise every small decode batch does it again."""
    weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight, 32)
    linear.forward = partial(
        torch.ops.mkldnn._linear_pointwise,
        W=weight,
        B=linear.bias,
        attr="none",
        scalars=[],
        algorithm="",
    )
    linear.weight = None  # Two copies of the largest model would take 14 GB.


def _sample(logits: Tensor, sampler: Sampler) -> Tensor:
    if sampler.temperature == 0:
        return logits.argmax(dim=-1)
    best, tokens = logits.topk(sampler.top_k or logits.shape[-1])
    odds = (best - best[:, :1]).exp()
    weights = odds ** (1 / sampler.temperature) * (odds >= sampler.min_p)
    return tokens.gather(1, torch.multinomial(weights, 1))[:, 0]
