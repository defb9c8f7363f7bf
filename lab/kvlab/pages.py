"""Which pages of a pool are free. Nothing here touches what they hold."""

import random

QUESTION_TOKENS = 48  # at a prompt's end


def middle_run(tokens: int, page_size: int, rng: random.Random) -> range:
    """Return the slots of a quarter of a prompt's pages, all in a row.

    They spare its first page and its question, so a short prompt has none.
    """
    pages = round(tokens / page_size / 4)
    last_start = (tokens - QUESTION_TOKENS) // page_size - pages
    if last_start < 1:
        return range(0)
    start = rng.randint(1, last_start)
    return range(start * page_size, (start + pages) * page_size)


class PoolFullError(Exception):
    pass


class Allocator:
    """Hands out the pages freed most recently, or any free pages if shuffled."""

    def __init__(self, pages: int, page_size: int, shuffle: random.Random | None = None) -> None:
        self.page_size = page_size
        self._free = list(range(pages))
        self._shuffle = shuffle

    def take(self, tokens: int) -> list[int]:
        """Return a block table with room for tokens."""
        count = -(-tokens // self.page_size)
        if count > len(self._free):
            raise PoolFullError(f"need {count} pages, and {len(self._free)} are free")
        if self._shuffle:
            self._shuffle.shuffle(self._free)
        table, self._free = self._free[:count], self._free[count:]
        return table

    def release(self, table: list[int]) -> None:
        self._free = table + self._free

    def slots(self, table: list[int], tokens: int) -> list[int]:
        """Return where in the pool each of a sequence's first tokens lives."""
        size = self.page_size
        return [table[i // size] * size + i % size for i in range(tokens)]
