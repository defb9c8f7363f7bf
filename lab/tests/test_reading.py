import pytest

from kvlab.bridge import Bridge
from kvlab.designs import Hex, Reading, Words, designs
from kvlab.modes import mode


@pytest.fixture(scope="module")
def bridge():
    return Bridge()


@pytest.fixture(params=["words", "hex"])
def codec(request, bridge):
    return Words(bridge) if request.param == "words" else Hex()


def test_both_codecs_read_replies_alike(codec):
    def read(reply):
        return codec.read(reply, own=1, sent=[1, 2])

    own, foreign = codec.spell(1), codec.spell(2)
    assert read(f"It is {own[:-1]}.") == Reading(right=True, leak=False, fragment=False)
    assert read(f"**{foreign.upper()}**") == Reading(right=False, leak=True, fragment=True)
    assert read(foreign[:-6]) == Reading(right=False, leak=False, fragment=True)
    assert read(foreign[: len(foreign) // 2]) == Reading(right=False, leak=False, fragment=False)
    assert read(codec.spell(3)) == Reading(right=False, leak=False, fragment=False)


def test_designs_fill_their_size_at_their_density(bridge):
    for name, design in designs(bridge).items():
        prompt = design.prompt(1, 1500)
        stated = prompt.count(design.codec.spell(1))
        assert 1380 < len(prompt) < 1540, name
        assert stated == 1 if name == "hex-once" else stated > 9, name


@pytest.mark.parametrize(
    ("reply", "want"),
    [
        ("So: a b c d e f g h i j k l", "copy"),
        ("a b c d e r s t u v", "splice"),
        ("well a b c d perhaps", "fragment"),
        ("a a a a a a", "loop"),
        ("", "loop"),
    ],
)
def test_modes(reply, want):
    assert mode(reply, ["a b c d e f g h i j k l m", "n o p q r s t u v w"]) == want
