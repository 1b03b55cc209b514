#!/bin/sh
# Replaces the vendored module, its licence and its checksum with those of a quickjs-wasi release.
# Usage: refresh.sh [VERSION]
set -eu

cd "$(dirname "$0")"
version=${1:-$(cat VERSION)}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

archive=$(npm pack --silent --pack-destination "$work" "quickjs-wasi@$version")
tar -xzf "$work/$archive" -C "$work" package/quickjs.wasm package/LICENSE
cp "$work/package/quickjs.wasm" "$work/package/LICENSE" .
echo "$version" >VERSION
if command -v sha256sum >/dev/null; then sha256sum quickjs.wasm; else shasum -a 256 quickjs.wasm; fi >SHA256SUMS

echo "quickjs-wasi $version is in place. Check jsengine/internal/qjs/layout.go against it, then run the tests."
