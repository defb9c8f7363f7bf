import pytest

from kvlab.model import SMALL_MODEL, Model


@pytest.fixture(scope="session")
def model():
    return Model(SMALL_MODEL)
