"""Runs the unchanged crosstalk binary against the lab's server, healthy and faulty."""

import argparse
import csv
import json
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from kvlab.bridge import BUILD
from kvlab.engine import FAULTS, Engine, Settings
from kvlab.model import SMALL_MODEL, Model
from kvlab.server import Server

CHECKS = BUILD.parent / "checks.csv"
COLUMNS = ("fault", "probes", "verdict", "findings")
# The server keeps no cache, so these would only take time.
SKIPPED = ("return", "lookalike", "prefix")
# These are slow, and run only against the faults that they can show.
ONLY_FOR = {
    "cancel": ("late-write", "foreign-context"),
    "burst": ("mixed-rows", "first-token", "foreign-context"),
}
# A follow-up takes many minutes here, so a check ends at the worst that its fault can show.
WORST = {"middle-pages": "altered_context"}


def run(command: list[str], worst: str) -> tuple[str, int]:
    """Run a check until it ends, or has a finding of that kind."""
    with (
        tempfile.TemporaryFile("w+") as output,
        subprocess.Popen(command, stdout=output, stderr=subprocess.PIPE, text=True) as process,
    ):
        for line in process.stderr or ():
            print(line, end="", file=sys.stderr)
            if f"found {worst}" in line:
                process.send_signal(signal.SIGINT)
        status = process.wait()
        output.seek(0)
        return output.read(), status


def check(model: Model, fault: str) -> dict[str, object]:
    """Run `crosstalk check` once, against a new server and an empty database."""
    engine = Engine(model, Settings(fault=fault))
    with Server(engine) as server, tempfile.TemporaryDirectory() as folder:
        target = {
            "name": "lab",
            "url": server.url,
            "model": model.name,
            "tenants": [{"name": name, "key": f"lab-key-{name}"} for name in ("alpha", "bravo")],
            "reply_tokens": 48,
            "scenarios": dict.fromkeys(SKIPPED, False)
            | {name: fault in faults for name, faults in ONLY_FOR.items()},
        }
        config = Path(folder, "crosstalk.json")
        config.write_text(json.dumps({"targets": [target]}))
        threading.Thread(target=server.serve_forever).start()
        try:
            command = [str(BUILD / "crosstalk"), "check", "--config", str(config), "--format=json"]
            output, status = run(command, WORST.get(fault, "cross_tenant_leak"))
        finally:
            server.shutdown()
    if not output:
        raise RuntimeError(f"crosstalk check could not run: exit status {status}")
    result = json.loads(output)
    kinds = " ".join(sorted({finding["kind"] for finding in result["findings"]}))
    return dict(zip(COLUMNS, (fault, result["probes"], result["verdict"], kinds), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Rows are added to the file.")
    parser.add_argument("--faults", nargs="+", choices=FAULTS, default=FAULTS)
    parser.add_argument("--checks", type=Path, default=CHECKS)
    args = parser.parse_args()
    model = Model(SMALL_MODEL)
    with args.checks.open("a", newline="", buffering=1) as file:
        writer = csv.DictWriter(file, COLUMNS, lineterminator="\n")
        if file.tell() == 0:
            writer.writeheader()
        for fault in args.faults:
            row = check(model, fault)
            writer.writerow(row)
            print(row, flush=True)


if __name__ == "__main__":
    main()
