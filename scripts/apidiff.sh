#!/usr/bin/env bash
# Fails if the module in this folder would break a program written against a baseline
# of its exported names. With -w it writes that baseline instead.
#
#   scripts/apidiff.sh [-w] BASELINE
set -euo pipefail

apidiff() { go run golang.org/x/exp/cmd/apidiff@v0.0.0-20261211212107-2c960c75c82f -m "$@" crosstalk; }

if [[ $1 == -w ]]; then
  GOFLAGS=-trimpath apidiff -w "$2"
  exit
fi

# apidiff exits 0 whatever it finds. The prompt generator's version is meant to rise.
# No program outside the module can name an internal package, so where one lies is no change.
broken=$(apidiff -incompatible "$1" 2> >(grep -v '^Ignoring internal package' >&2) | sed -E \
  -e '\#^- ./canary/prompt.Version: value changed#d' \
  -e 's#crosstalk/internal/base/#crosstalk/internal/#g' -e '/: changed from (.+) to \1$/d')
if [[ -n $broken ]]; then
  printf 'These changes break programs written against release 1:\n%s\n' "$broken" >&2
  exit 1
fi
