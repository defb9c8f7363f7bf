import random

import pytest

from kvlab.pages import Allocator, PoolFullError, middle_run


def test_the_latest_freed_pages_go_out_first():
    pool = Allocator(8, page_size=4)
    first, second = pool.take(5), pool.take(4)
    pool.release(first)
    pool.release(second)
    assert pool.take(13) == [2, 0, 1, 3]


def test_shuffling_never_gives_a_page_two_owners():
    pool = Allocator(20, page_size=1, shuffle=random.Random(0))
    pages = pool.take(10) + pool.take(10)
    assert pages != sorted(pages) == list(range(20))


def test_a_full_pool_refuses_and_keeps_its_pages():
    pool = Allocator(2, page_size=4)
    with pytest.raises(PoolFullError, match="need 3 pages, and 2 are free"):
        pool.take(9)
    assert pool.take(8) == [0, 1]


def test_slots_follow_the_block_table():
    assert Allocator(8, page_size=2).slots([5, 1], 3) == [10, 11, 2]


def test_a_middle_run_is_a_quarter_and_spares_both_ends():
    runs = {middle_run(320, 16, random.Random(seed)) for seed in range(200)}
    assert runs == {range(start, start + 80) for start in range(16, 193, 16)}
    assert not middle_run(60, 16, random.Random(0))
