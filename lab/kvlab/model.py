"""A Llama-family model whose keys and values are plain tensors that the caller owns.

transformers supplies the weights and the tokeniser. The forward pass is written out
because the lab must hand the model a cache that it never computed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AutoModelForCausalLM, AutoTokenizer

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
LARGER_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
LARGEST_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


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
class Reply:
    text: str
    tokens: int
    stopped: bool  # before the allowance ran out
    kv: Tensor  # of the reply's own tokens


class Model:
    def __init__(self, name: str) -> None:
        torch.set_grad_enabled(False)
        self.name = name
        self.tokenizer: Any = AutoTokenizer.from_pretrained(name)
        self.net: Any = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
        self.net.requires_grad_(False)
        config = self.net.config
        if config.model_type != "llama":
            raise ValueError(f"{name} is a {config.model_type} model; the lab runs llama ones")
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

    def prefill(self, tokens: Sequence[int]) -> Prefill:
        kv = self.empty_kv(len(tokens))
        x = self.net.model.embed_tokens(torch.tensor([tokens]))
        angles = self.net.model.rotary_emb(x, torch.arange(len(tokens))[None])
        for i, layer in enumerate(self.net.model.layers):
            q, k, v = self._project(layer, x, angles)
            kv[i, 0], kv[i, 1] = k[0], v[0]
            read = scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)
            x = _finish_layer(layer, x, read)
        return Prefill(kv, self._logits(x)[0])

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
        said: list[list[int]] = [[] for _ in batch]
        live = torch.arange(len(batch))
        logits = torch.stack([p.logits for p in batch])
        for step in range(allowance):
            tokens = _sample(logits, sampler)
            going = (tokens != eos) & ~torch.tensor([self._holds(said[r], until) for r in live])
            live, tokens = live[going], tokens[going]
            if len(live) == 0:
                break
            for row, token in zip(live.tolist(), tokens.tolist(), strict=True):
                said[row].append(token)
            logits = self._step(cache, live, tokens, lengths[live] + step, start + step)
        return [
            Reply(
                self.tokenizer.decode(ids, skip_special_tokens=True),
                len(ids),
                len(ids) < allowance,
                cache[:, :, row, :, start : start + len(ids)].clone(),
            )
            for row, ids in enumerate(said)
        ]

    def _holds(self, ids: list[int], texts: Sequence[str]) -> bool:
        said = self.tokenizer.decode(ids)
        return any(text in said for text in texts)

    def _step(self, cache: Tensor, rows: Tensor, tokens: Tensor, at: Tensor, slot: int) -> Tensor:
        """Run one token for each of rows, at its position, appending its KV at slot."""
        x = self.net.model.embed_tokens(tokens[:, None])
        angles = self.net.model.rotary_emb(x, at[:, None])
        spans = [(r, slot - p) for r, p in zip(rows.tolist(), at.tolist(), strict=True)]
        for layer, (keys, values) in zip(self.net.model.layers, cache, strict=True):
            q, k, v = self._project(layer, x, angles)
            keys[rows, :, slot], values[rows, :, slot] = k[:, :, 0], v[:, :, 0]
            # The query heads that share a KV head are read as one short sequence.
            grouped = q.reshape(len(rows), 1, self._heads, -1, self._channels)
            read = [
                scaled_dot_product_attention(
                    query, keys[None, row, :, lo : slot + 1], values[None, row, :, lo : slot + 1]
                )
                for query, (row, lo) in zip(grouped, spans, strict=True)
            ]
            x = _finish_layer(layer, x, torch.cat(read).reshape(q.shape))
        return self._logits(x)

    def _project(
        self, layer: Any, x: Tensor, angles: tuple[Tensor, Tensor]
    ) -> tuple[Tensor, Tensor, Tensor]:
        attention, normed = layer.self_attn, layer.input_layernorm(x)
        q, k, v = (
            project(normed).unflatten(-1, (-1, self._channels)).transpose(1, 2)
            for project in (attention.q_proj, attention.k_proj, attention.v_proj)
        )
        return _rotate(q, *angles), _rotate(k, *angles), v

    def _logits(self, x: Tensor) -> Tensor:
        logits: Tensor = self.net.lm_head(self.net.model.norm(x[:, -1]))
        return logits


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


def _rotate(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    low, high = x.chunk(2, dim=-1)
    return x * cos[:, None] + torch.cat((-high, low), dim=-1) * sin[:, None]


def _finish_layer(layer: Any, x: Tensor, read: Tensor) -> Tensor:
    x = x + layer.self_attn.o_proj(read.transpose(1, 2).flatten(2))
    out: Tensor = x + layer.mlp(layer.post_attention_layernorm(x))
    return out


def _sample(logits: Tensor, sampler: Sampler) -> Tensor:
    if sampler.temperature == 0:
        return logits.argmax(dim=-1)
    best, tokens = logits.topk(sampler.top_k or logits.shape[-1])
    odds = (best - best[:, :1]).exp()
    weights = odds ** (1 / sampler.temperature) * (odds >= sampler.min_p)
    return tokens.gather(1, torch.multinomial(weights, 1))[:, 0]
