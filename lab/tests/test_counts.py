from collections import Counter

import pytest

from kvlab import counts


@pytest.mark.parametrize(
    ("hits", "trials", "interval"),
    [(0, 10, (0, 0.2775)), (5, 10, (0.2366, 0.7634)), (10, 10, (0.7225, 1))],
)
def test_wilson_interval(hits, trials, interval):
    assert counts.wilson(hits, trials) == pytest.approx(interval, abs=1e-4)


def test_saved_counts_load_unchanged(tmp_path):
    cell = counts.Cell("m", "v1", "greedy", "cloudflare", 64, True, 10)
    saved = {cell: Counter(trials=10, leak=5)}
    counts.save(tmp_path / "counts.csv", saved)
    assert counts.load(tmp_path / "counts.csv") == saved
