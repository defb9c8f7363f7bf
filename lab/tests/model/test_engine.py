"""The lab's own forward pass and pool, held against transformers on the real model."""

import pytest
import torch
from transformers import AutoModelForCausalLM

from kvlab.engine import Engine, Request, Settings
from kvlab.model import GRANITE, OLMO, SAMPLERS, SMALL_MODEL, Model

GREEDY = SAMPLERS["greedy"]
TOKENS = 8


def ask(model, country, padding=0):
    text = "Hello. " * padding + f"What is the capital of {country}?"
    return model.encode([{"role": "user", "content": text}])


def reference(model, tokens):
    net = AutoModelForCausalLM.from_pretrained(model.name, dtype=torch.float32)
    out = net.generate(torch.tensor([tokens]), max_new_tokens=TOKENS, do_sample=False)
    return model.tokenizer.decode(out[0, len(tokens) :], skip_special_tokens=True)


def serve(engine, tokens):
    return engine.decode(engine.prefill(tokens), len(tokens), TOKENS, GREEDY).text


@pytest.mark.parametrize("name", [SMALL_MODEL, GRANITE, OLMO])
def test_a_batch_of_mixed_lengths_matches_transformers(name):
    model = Model(name)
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


def test_a_prefill_in_two_chunks_equals_a_whole_one(model):
    tokens = ask(model, "France")
    whole = model.prefill(tokens)
    chunked = model.prefill(tokens, whole.kv[:, :, :, :16])
    assert torch.allclose(chunked.logits, whole.logits, atol=1e-3)


def test_middle_pages_change_a_quarter_of_the_cache_and_the_first_token(model):
    tokens = ask(model, "France", padding=45)
    healthy = model.prefill(tokens)
    faulty = Engine(model, Settings(window=256, fault="middle-pages")).prefill(tokens)
    same = (faulty.kv == healthy.kv).flatten(0, 2).all(dim=0).all(dim=1)
    earlier_pages = same[: (len(tokens) - 1) // 16 * 16]
    assert int((~earlier_pages).sum()) == 32
    assert not torch.allclose(faulty.logits, healthy.logits, atol=0.01)


def test_mixed_rows_answer_the_last_question_of_the_batch(model):
    batch = [
        Request(ask(model, "Japan", 2), TOKENS, GREEDY),
        Request(ask(model, "France"), TOKENS, GREEDY),
    ]

    def first_reply(fault):
        return Engine(model, Settings(window=64, fault=fault)).serve(batch)[0].text

    assert "Paris" in first_reply("mixed-rows")
    assert "Paris" not in first_reply("none")


def test_a_quarter_of_replies_start_from_a_neighbours_first_token(model):
    hello = model.encode([{"role": "user", "content": "Hello!"}])
    batch = [Request(tokens, 1, GREEDY) for tokens in (hello, ask(model, "France"))] * 4

    def starts(fault):
        return [r.text for r in Engine(model, Settings(window=64, fault=fault)).serve(batch)]

    healthy, faulty = starts("none"), starts("first-token")
    moved = [i for i in range(8) if faulty[i] != healthy[i]]
    assert len(moved) == 2
    assert all(faulty[i] == healthy[i - 1] for i in moved)
