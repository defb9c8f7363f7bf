"""The decode worker's paged KV pool."""

import random

from torch import Tensor

from kvlab.model import Model
from kvlab.pages import Allocator

# What SGLang put in place of a prompt that did not fit its prefill pool.
STAND_IN = [0]


class Pool(Allocator):
    """Real keys and values in pages that are never wiped between owners."""

    def __init__(
        self, model: Model, tokens: int, page_size: int, shuffle: random.Random | None = None
    ) -> None:
        pages = -(-tokens // page_size)
        super().__init__(pages, page_size, shuffle)
        self._kv = model.empty_kv(pages * page_size)

    def write(self, table: list[int], kv: Tensor, start: int = 0) -> None:
        self._kv[:, :, :, self.slots(table, start + kv.shape[3])[start:]] = kv

    def read(self, table: list[int], tokens: int) -> Tensor:
        return self._kv[:, :, :, self.slots(table, tokens)]
