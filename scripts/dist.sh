#!/usr/bin/env bash
# Builds a static archive per platform into dist/, with SHA256SUMS.
# Usage: scripts/dist.sh VERSION OS/ARCH...
set -euo pipefail
cd "$(dirname "$0")/.."

if [[ $# -lt 2 || ! $1 =~ ^[A-Za-z0-9._+-]+$ ]]; then
  echo "usage: $0 VERSION OS/ARCH... (a version is letters, digits and . _ + -)" >&2
  exit 2
fi
version=$1
shift

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# copy_licences FROM TO keeps the folders that the licence files are in.
copy_licences() {
  local file found=
  while IFS= read -r file; do
    mkdir -p "$2/$(dirname "$file")"
    install -m 644 "$1/$file" "$2/$file"
    found=1
  done < <(cd "$1" && find . -type f -not -path '*/testdata/*' -not -name '*.go' \
    \( -iname 'licen[cs]e*' -o -iname '*-licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -iname 'patents*' \))
  [[ $found ]]
}

# licences TO gathers the terms of everything linked into the binary.
licences() {
  local module module_version folder goroot
  mkdir -p "$1/go"
  goroot=$(go env GOROOT)
  # Homebrew keeps Go's licence one folder up.
  install -m 644 "$goroot/LICENSE" "$1/go/" 2>/dev/null || install -m 644 "$goroot/../LICENSE" "$1/go/"
  go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}} {{.Dir}}{{end}}{{end}}' ./cmd/crosstalk |
    sort -u | while read -r module module_version folder; do
    echo "$module $module_version" >>"$1/modules.txt"
    copy_licences "$folder" "$1/$module" || {
      echo "$module has no licence file" >&2
      exit 1
    }
  done
  # Fonts and other assets that the project's own packages embed.
  go list -deps -f '{{if and .Module .Module.Main .EmbedFiles}}{{.ImportPath}} {{.Dir}}{{end}}' ./cmd/crosstalk |
    while read -r module folder; do copy_licences "$folder" "$1/$module" || true; done
}

# Whoever unpacks as root should not get the builder's user id.
case $(tar --version) in
*GNU*) owner=(--owner=0 --group=0) ;;
*) owner=(--uid 0 --gid 0) ;;
esac

rm -rf dist
mkdir dist
for platform in "$@"; do
  name=crosstalk_${version}_${platform/\//_}
  echo "dist/$name.tar.gz"
  mkdir "$stage/$name"
  (
    export CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/}
    go build -trimpath -ldflags "-s -w -X crosstalk/internal/base/version.release=$version" -o "$stage/$name/" ./cmd/crosstalk
    licences "$stage/$name/licences"
  )
  for item in README.md LICENSE docs deploy; do
    if [[ -e $item ]]; then cp -R "$item" "$stage/$name/"; fi
  done
  find "$stage/$name/docs" "$stage/$name/deploy" -name '*.go' -delete
  tar "${owner[@]}" -czf "dist/$name.tar.gz" -C "$stage" "$name"
done

cd dist
if command -v sha256sum >/dev/null; then sha256sum -- *.tar.gz; else shasum -a 256 -- *.tar.gz; fi >SHA256SUMS
