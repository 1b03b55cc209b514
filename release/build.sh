#!/usr/bin/env bash
# Puts the static binary for GOOS and GOARCH into a folder, with every licence that applies to it.
# Usage, from the repository's root: [VERSION=v1.2.3] build.sh FOLDER
set -euo pipefail
export CGO_ENABLED=0
out=$1

# The exporter of traces imports gRPC. The tag leaves out gRPC's debug pages, whose templates would make the
# linker keep every unused method, which is a tenth of the binary.
go build -trimpath -tags grpcnotrace -ldflags "-s -w ${VERSION:+-X main.version=$VERSION}" -o "$out/" ./cmd/codemode
cp LICENSE THIRD_PARTY_NOTICES.md "$out"

# keep NAME FOLDER copies the notices at the top of a folder to licenses/NAME.
keep() {
  local found=
  for file in "$2"/{licen[cs]e,copying,notice,patents}*; do
    [ -f "$file" ] && [[ $file != *.go ]] || continue
    mkdir -p "$out/licenses/$1"
    cat "$file" >"$out/licenses/$1/${file##*/}" # cp would keep the module cache's read-only mode
    found=yes
  done
  [ -n "$found" ]
}

shopt -s nocaseglob nullglob
keep go "$(go env GOROOT)" || keep go "$(go list -m -f '{{.Dir}}' golang.org/x/sync)" # Debian moves Go's; this one has the same text
keep quickjs-wasi jsengine/quickjs

# A package may have a licence of its own, as may any folder between it and its module's root.
go list -deps -f '{{if and .Module (not .Module.Main)}}{{.Module.Path}} {{.ImportPath}} {{.Dir}}{{end}}' ./cmd/codemode |
  while read -r module package folder; do
    while [ "$package" != "$module" ]; do
      keep "$package" "$folder" || true
      package=${package%/*} folder=${folder%/*}
    done
    keep "$module" "$folder" || { echo "$module has no licence file" >&2 && exit 1; }
  done
