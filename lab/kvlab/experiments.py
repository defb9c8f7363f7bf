"""Runs every cell of the comparison that counts.csv does not hold yet."""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from kvlab import counts
from kvlab.bridge import Bridge
from kvlab.counts import Cell
from kvlab.designs import designs
from kvlab.model import LARGER_MODEL, SMALL_MODEL, Model
from kvlab.trials import Trials


@dataclass(frozen=True)
class Series:
    """Cells that share a model, a design and its prompts."""

    model: str
    design: str
    probes: int
    trials: int
    varied: bool = False

    def cells(self) -> Iterator[tuple[Cell, int]]:
        """Yield each cell and its number of trials."""
        quiet = Cell(self.model.split("/")[-1], self.design, "greedy", "cloudflare")
        # Greedy answers to one prompt are all alike, so each prompt is asked once.
        yield replace(quiet, fault="none"), self.probes
        yield replace(quiet, fault="none", sampler="default"), self.probes
        yield quiet, self.trials
        yield replace(quiet, shuffled=True), self.trials
        yield replace(quiet, sampler="default"), self.trials
        yield replace(quiet, fault="late-write"), self.probes
        if self.varied:
            yield replace(quiet, fault="none", sampler="raw"), self.probes
            yield replace(quiet, sampler="raw"), self.probes
            for page_size in (1, 64, 256):
                yield replace(quiet, shuffled=True, page_size=page_size), self.probes
            for ours in (50, 10):
                yield replace(quiet, ours=ours), self.probes
                yield replace(quiet, ours=ours, shuffled=True), self.probes


PLAN = (
    Series(SMALL_MODEL, "shipped", probes=64, trials=96, varied=True),
    Series(SMALL_MODEL, "words-dense", probes=32, trials=32),
    Series(SMALL_MODEL, "hex-dense", probes=32, trials=32),
    Series(SMALL_MODEL, "hex-once", probes=32, trials=32),
    Series(LARGER_MODEL, "shipped", probes=20, trials=32),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--counts", type=Path, default=counts.COUNTS)
    path = parser.parse_args().counts
    results = counts.load(path)
    bridge = Bridge()
    for series in PLAN:
        missing = [(cell, n) for cell, n in series.cells() if cell not in results]
        if not missing:
            continue
        design = designs(bridge)[series.design]
        trials = Trials(Model(series.model), bridge, design, series.probes)
        for cell, n in missing:
            results[cell] = trials.run(cell, n)
            counts.save(path, results)
            print(cell, dict(results[cell]), flush=True)


if __name__ == "__main__":
    main()
