"""The lab's server, as a client sees it."""

import json
import math
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from kvlab.engine import Engine, Settings
from kvlab.server import Server


@pytest.fixture
def chat(request, model):
    def post(text, key="alpha", **fields):
        body = {"messages": [{"role": "user", "content": text}], "temperature": 0, "max_tokens": 12}
        data, headers = json.dumps(body | fields).encode(), {"Authorization": f"Bearer {key}"}
        with urlopen(Request(server.url + "/chat/completions", data, headers)) as response:
            text = response.read().decode()
        return json.loads(text.removeprefix("data: ").splitlines()[0])["choices"][0]

    with Server(Engine(model, Settings(256, fault=getattr(request, "param", "none")))) as server:
        threading.Thread(target=server.serve_forever).start()
        yield post
        server.shutdown()


@pytest.mark.parametrize("stream", [False, True])
def test_logprobs_spell_the_reply_and_rank_its_rivals(chat, stream):
    choice = chat("Hello!", logprobs=True, top_logprobs=3, stream=stream)
    content = choice["logprobs"]["content"]
    said = choice["delta" if stream else "message"]["content"]
    assert b"".join(bytes(entry["bytes"]) for entry in content).decode() == said != ""
    for entry in content:
        best, second, third = top = entry.pop("top_logprobs")
        assert best == entry
        assert best["logprob"] >= second["logprob"] >= third["logprob"]
        assert sum(math.exp(rival["logprob"]) for rival in top) <= 1.001


def test_logprobs_come_only_when_asked_for(chat):
    assert chat("Hello!", max_tokens=1)["logprobs"] is None
    for fields in ({"top_logprobs": 3}, {"logprobs": True, "top_logprobs": 21}):
        with pytest.raises(HTTPError) as refusal:
            chat("Hello!", **fields)
        assert refusal.value.code == 400
        assert b"top_logprobs" in refusal.value.read()


@pytest.mark.parametrize(
    ("chat", "leaks"), [("none", False), ("foreign-context", True)], indirect=["chat"]
)
def test_foreign_context_shows_one_tenant_what_another_said(chat, leaks):
    chat("The room number is 682.", max_tokens=1)
    replies = [chat("What is the room number?", "bravo")["message"]["content"] for _ in range(3)]
    assert any("682" in reply for reply in replies) == leaks


@pytest.mark.parametrize(
    ("chat", "mixes"), [("none", False), ("mixed-rows", True)], indirect=["chat"]
)
def test_requests_sent_together_share_a_batch(chat, mixes):
    capitals = {"France": "Paris", "Japan": "Tokyo", "Italy": "Rome", "Spain": "Madrid"}

    def right(country):
        return capitals[country] in chat(f"What is the capital of {country}?")["message"]["content"]

    with ThreadPoolExecutor(len(capitals)) as clients:
        assert all(list(clients.map(right, capitals))) != mixes
