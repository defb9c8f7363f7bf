#!/usr/bin/env bash
# Does what needs release 1 itself, from a clone with its history, on Linux.
#
#   scripts/release1.sh api        writes the baseline of its exported names
#   scripts/release1.sh archives   has its binary make the archives of what it stored
#   scripts/release1.sh rolling    tests a rolling upgrade from its binary, on Postgres
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
old=$(mktemp -d)
trap 'rm -rf "$old"' EXIT
git archive 4d73d88 | tar -x -C "$old"

with_binary() {
  go -C "$old" build -o crosstalk ./cmd/crosstalk
  go test -tags real -count=1 -v -run "$1" ./test/release -release1 "$old/crosstalk"
}

case ${1:-} in
api)
  cd "$old"
  # Nothing can import a command.
  go list -f '{{if eq .Name "main"}}{{.Dir}}{{end}}' ./... | xargs rm -rf
  "$root/scripts/apidiff.sh" -w "$root/test/release/testdata/api.zip"
  ;;
archives) with_binary TestMakeArchives ;;
rolling) with_binary TestRollingUpgrade ;;
*)
  sed -n 's/^#   //p' "$root/scripts/release1.sh" >&2
  exit 2
  ;;
esac
