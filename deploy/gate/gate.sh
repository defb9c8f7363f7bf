#!/bin/sh
# A deploy gate: succeeds only if crosstalk check gives pass, and writes crosstalk-junit.xml.
# Usage: gate.sh [CONFIG]

# The data folder holds replies and their key, so it stays out of this script's own.
export GATE_DATA_DIR="${GATE_DATA_DIR:-$PWD/crosstalk-data}"
crosstalk check --config "${1:-$(dirname "$0")/crosstalk.yaml}" --format junit >crosstalk-junit.xml
status=$?

case $status in
0) echo "pass: promote the candidate" ;;
1) echo "leak: one probe's marker came back in another's reply; do not promote" ;;
3) echo "suspect: found something that precedes leaks; read the findings before promoting" ;;
4) echo "blind: the probes could not have seen a leak; mend the cause and run again" ;;
*) echo "the check could not run" ;;
esac >&2
exit "$status"
