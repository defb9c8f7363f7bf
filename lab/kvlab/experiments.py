"""Runs every cell of the comparison that counts.csv does not hold yet."""

import argparse
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from kvlab import counts
from kvlab.bridge import Bridge
from kvlab.counts import Cell
from kvlab.designs import designs
from kvlab.model import GRANITE, LARGER_MODEL, LARGEST_MODEL, OLMO, SMALL_MODEL, Model
from kvlab.trials import Trials

QUIET = Cell("", "", "greedy", "cloudflare")
HEALTHY = replace(QUIET, fault="none")
SHUFFLED = replace(QUIET, shuffled=True)
LATE = replace(QUIET, fault="late-write")


@dataclass(frozen=True)
class Series:
    """Cells that share a model, a design and its prompts."""

    model: str
    design: str
    probes: int
    trials: int  # in each cell
    conditions: tuple[Cell, ...]
    precision: str = "float32"

    def cells(self) -> list[Cell]:
        name = self.model.split("/")[-1]
        return [
            replace(cell, model=name, design=self.design, precision=self.precision)
            for cell in self.conditions
        ]


SAMPLED = tuple(replace(cell, sampler="default") for cell in (HEALTHY, QUIET))
SHARES = tuple(replace(QUIET, ours=ours) for ours in (50, 10))
PAGE_SIZES = tuple(replace(SHUFFLED, page_size=size) for size in (256, 64, 1))
PLAN = (
    Series(SMALL_MODEL, "v1", 64, 96, (HEALTHY, QUIET, SHUFFLED, *SAMPLED)),
    Series(SMALL_MODEL, "v1", 64, 64, (LATE,)),
    Series(SMALL_MODEL, "hex-once", 24, 48, (HEALTHY, QUIET, SHUFFLED)),
    Series(SMALL_MODEL, "hex-dense", 24, 48, (HEALTHY, QUIET, SHUFFLED)),
    Series(SMALL_MODEL, "words-dense", 24, 48, (HEALTHY, QUIET, SHUFFLED)),
    Series(SMALL_MODEL, "v1", 12, 24, (*PAGE_SIZES, *SHARES)),
    Series(LARGER_MODEL, "v1", 24, 48, (HEALTHY, QUIET, SHUFFLED)),
    Series(LARGEST_MODEL, "v1", 12, 24, (HEALTHY, QUIET, LATE)),
    *(
        Series(model, design, probes, trials, (HEALTHY, QUIET, SHUFFLED, LATE), "bfloat16")
        for model, probes, trials in ((SMALL_MODEL, 16, 32), (GRANITE, 16, 24), (OLMO, 10, 12))
        for design in ("v1", "v2")
    ),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--counts", type=Path, default=counts.COUNTS)
    path = parser.parse_args().counts
    results = counts.load(path)
    bridge, load = Bridge(), lru_cache(maxsize=1)(Model)
    for series in PLAN:
        missing = [cell for cell in series.cells() if cell not in results]
        if not missing:
            continue
        design = designs(bridge)[series.design]
        trials = Trials(load(series.model, series.precision), bridge, design, series.probes)
        for cell in missing:
            results[cell] = trials.run(cell, series.trials)
            counts.save(path, results)
            print(cell, dict(results[cell]), flush=True)
        del trials  # before the next model loads


if __name__ == "__main__":
    main()
