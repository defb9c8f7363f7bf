"""The product's own prompt generator and scanner, run as a child process."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

BUILD = Path(__file__).parent.parent / ".build"
DENSE, SPARSE, RANDOM, LISTENER, CONTROL, MIDDLE = range(6)  # the prompt's forms


class Answer(TypedDict):
    marker: str
    prompt: str
    head: str
    tail: str
    first_word: str
    name: str
    numbers: list[str]
    recall: float
    whole: list[int]
    fragments: int
    decoys: int


class Bridge:
    """Ends with this process, when its input closes."""

    def __init__(self, program: Path = BUILD / "bridge") -> None:
        self._child = subprocess.Popen(
            [program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def write(self, marker_id: int, size: int = 0, form: int = DENSE, **spec: int) -> Answer:
        """Return the marker, and its prompt of about size bytes. spec is more of a prompt.Spec."""
        return self._ask(id=marker_id, spec={"seed": marker_id, "bytes": size, "form": form} | spec)

    def scan(self, reply: str, own: int, sent: Sequence[int]) -> Answer:
        return self._ask(id=own, spec={"seed": own}, reply=reply, sent=list(sent))

    def _ask(self, **request: object) -> Answer:
        assert self._child.stdin and self._child.stdout
        print(json.dumps(request), file=self._child.stdin, flush=True)
        line = self._child.stdout.readline()
        if not line:
            raise RuntimeError(f"the bridge exited with status {self._child.wait()}")
        answer: Answer = json.loads(line)
        return answer
