"""Counts the answers to version 2's questions, for each model that the file lacks."""

import argparse
import csv
from collections import Counter
from pathlib import Path

from kvlab.bridge import BUILD, Bridge
from kvlab.model import GRANITE, OLMO, SMALL_MODEL, Model
from kvlab.questions import Questions

ANSWERS = BUILD.parent / "answers.csv"
COLUMNS = ("model", "condition", "measure", "hits", "trials")
PROBES = {SMALL_MODEL: 12, GRANITE: 12, OLMO: 9}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Replies are printed.")
    parser.add_argument("--models", nargs="+", choices=PROBES, default=list(PROBES))
    parser.add_argument("--answers", type=Path, default=ANSWERS)
    args = parser.parse_args()
    with args.answers.open("a+", newline="", buffering=1) as file:
        writer = csv.writer(file, lineterminator="\n")
        if file.tell() == 0:
            writer.writerow(COLUMNS)
        file.seek(0)
        done = {row["model"] for row in csv.DictReader(file)}
        for model in args.models:
            name = model.split("/")[-1]
            if name in done:
                continue
            hits: Counter[tuple[str, str]] = Counter()
            trials: Counter[tuple[str, str]] = Counter()
            for result in Questions(Model(model, "bfloat16"), Bridge(), PROBES[model]).run():
                print(f"{name} | {result.condition} | {result.reply!r}", flush=True)
                for measure, held in result.holds.items():
                    hits[result.condition, measure] += held
                    trials[result.condition, measure] += 1
            writer.writerows((name, *key, hits[key], trials[key]) for key in trials)


if __name__ == "__main__":
    main()
