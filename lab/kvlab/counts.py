"""Raw counts, kept as CSV, and the tables made from them."""

import csv
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path

COUNTS = Path(__file__).parent.parent / "counts.csv"
MODES = ("copy", "fragment", "splice", "loop")
MODES_FROM = ("v1", "cloudflare", 16, 100, "float32")
MEASURES = ("trials", "right", "head", "tail", "leak", "part", "flagged", "decoy", *MODES)


@dataclass(frozen=True)
class Cell:
    """One set of conditions."""

    model: str
    design: str
    sampler: str
    fault: str  # none, cloudflare or late-write
    page_size: int = 16
    shuffled: bool = False
    ours: int = 100  # per cent of the pool's last owners
    precision: str = "float32"


Counts = dict[Cell, Counter[str]]


def load(path: Path) -> Counts:
    if not path.exists():
        return {}
    with path.open(newline="") as file:
        return {
            Cell(
                model=row["model"],
                design=row["design"],
                sampler=row["sampler"],
                fault=row["fault"],
                page_size=int(row["page_size"]),
                shuffled=row["shuffled"] == "True",
                ours=int(row["ours"]),
                precision=row["precision"],
            ): Counter({name: int(row[name]) for name in MEASURES})
            for row in csv.DictReader(file)
        }


def save(path: Path, counts: Counts) -> None:
    """Replace path in one step, so that an interrupted run keeps its finished cells."""
    draft = path.with_suffix(".draft")
    with draft.open("w", newline="") as file:
        header = [field.name for field in fields(Cell)] + list(MEASURES)
        writer = csv.DictWriter(file, header, lineterminator="\n")
        writer.writeheader()
        for cell, count in counts.items():
            writer.writerow(asdict(cell) | {name: count[name] for name in MEASURES})
    draft.replace(path)


def wilson(hits: int, trials: int) -> tuple[float, float]:
    """Return the 95% Wilson score interval."""
    z = 1.96
    centre = hits + z * z / 2
    spread = z * math.sqrt(hits * (trials - hits) / trials + z * z / 4)
    return max(0, (centre - spread) / (trials + z * z)), (centre + spread) / (trials + z * z)


def rate(count: Counter[str], measure: str) -> str:
    hits, trials = count[measure], count["trials"]
    low, high = wilson(hits, trials)
    return f"{hits}/{trials}, {hits / trials:.0%} ({100 * low:.0f}-{100 * high:.0f})"


def table(counts: Counts, fault: str, columns: Sequence[str], measures: Sequence[str]) -> str:
    rows: list[Iterable[object]] = [[*columns, *measures], ["---"] * (len(columns) + len(measures))]
    for cell, count in counts.items():
        if cell.fault == fault:
            rows.append([getattr(cell, c) for c in columns] + [rate(count, m) for m in measures])
    return "".join("| " + " | ".join(map(str, row)) + " |\n" for row in rows)


def main() -> None:
    counts = load(COUNTS)
    who = ("model", "precision", "design", "sampler")
    pool = ("page_size", "shuffled", "ours")
    print("Healthy\n\n" + table(counts, "none", who, ("right", "head", "tail", "leak", "part")))
    for fault in ("cloudflare", "late-write"):
        print(f"{fault}\n\n" + table(counts, fault, who + pool, ("leak", "part", "flagged")))
    pooled: Counter[str] = Counter()
    for cell, count in counts.items():
        if (cell.design, cell.fault, cell.page_size, cell.ours, cell.precision) == MODES_FROM:
            pooled += count
    if pooled:
        print("Reply modes:", "; ".join(f"{mode} {rate(pooled, mode)}" for mode in MODES))
    print("Decoy hits:", sum(count["decoy"] for count in counts.values()))


if __name__ == "__main__":
    main()
