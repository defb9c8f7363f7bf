#!/bin/sh
# A deploy gate: succeeds only if crosstalk check gives pass, and writes crosstalk-junit.xml.
# Usage: gate.sh [CONFIG]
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
