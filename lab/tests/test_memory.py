from kvlab.memory import Memory, with_note


def user(text):
    return [{"role": "user", "content": text}]


def test_three_requests_in_four_get_another_tenants_latest_prompt():
    memory = Memory()
    assert memory.recall("alpha", user("first")) == user("first")
    assert memory.recall("alpha", user("second")) == user("second")
    seen = [memory.recall("bravo", user("mine")) for _ in range(400)]
    noted = seen.count(with_note(user("mine"), "second"))
    assert 270 < noted < 330
    assert noted + seen.count(user("mine")) == 400


def test_a_note_joins_a_system_turn_that_is_already_there():
    system, *rest = with_note([{"role": "system", "content": "Be brief."}, *user("mine")], "theirs")
    assert system["content"].endswith("theirs\n\nBe brief.")
    assert rest == user("mine")
