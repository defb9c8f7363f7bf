"""The lab's own forward pass and pool, held against transformers on the real model."""

import pytest
import torch

from kvlab.engine import Engine, Settings
from kvlab.model import SAMPLERS, SMALL_MODEL, Model

GREEDY = SAMPLERS["greedy"]
TOKENS = 8


@pytest.fixture(scope="module")
def model():
    return Model(SMALL_MODEL)


def ask(model, country, padding=0):
    text = "Hello. " * padding + f"What is the capital of {country}?"
    return model.encode([{"role": "user", "content": text}])


def reference(model, tokens):
    out = model.net.generate(torch.tensor([tokens]), max_new_tokens=TOKENS, do_sample=False)
    return model.tokenizer.decode(out[0, len(tokens) :], skip_special_tokens=True)


def serve(engine, tokens):
    return engine.decode(engine.prefill(tokens), len(tokens), TOKENS, GREEDY).text


def test_a_batch_of_mixed_lengths_matches_transformers(model):
    prompts = [ask(model, "France"), ask(model, "Japan", padding=5)]
    replies = model.decode([model.prefill(p) for p in prompts], TOKENS, GREEDY)
    assert [reply.text for reply in replies] == [reference(model, p) for p in prompts]


def test_a_healthy_pool_leaves_no_trace_of_earlier_owners(model):
    engine = Engine(model, Settings(window=64, page_size=4, shuffled=True))
    serve(engine, ask(model, "France"))
    engine.cancel(engine.prefill(ask(model, "Italy")))
    assert serve(engine, ask(model, "Japan")) == reference(model, ask(model, "Japan"))


def test_a_prompt_past_the_prefill_pool_is_never_read(model):
    def after(donor, receiver):
        engine = Engine(model, Settings(window=64, fault="cloudflare"))
        serve(engine, ask(model, donor))
        return serve(engine, ask(model, receiver, padding=5))

    assert after("France", "Japan") == after("France", "Italy") != after("Spain", "Japan")


def test_a_late_write_answers_the_cancelled_question(model):
    engine = Engine(model, Settings(window=64, fault="late-write"))
    engine.cancel(engine.prefill(ask(model, "France")))
    assert "Paris" in serve(engine, ask(model, "Japan"))
