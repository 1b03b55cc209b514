#!/usr/bin/env bash
# Fills dist/ with an archive, an npm package and an MCP bundle for each platform, npm's launcher, and their checksums.
# Usage: [VERSION=v1.2.3] [NPM_SCOPE=@name] dist.sh [OS/ARCH ...]
set -euo pipefail
cd "$(dirname "$0")/.."

[ $# -gt 0 ] || set -- {linux,darwin,windows}/{amd64,arm64}
export VERSION=${VERSION:-$(sed -n 's/^var version = "\(.*\)"$/\1/p' cmd/codemode/main.go)}
if ! [[ $VERSION =~ ^v?[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]]; then
  echo "VERSION is $VERSION, but npm and the bundle need one like v1.2.3 or v1.2.3-rc.1" >&2
  exit 1
fi
rm -rf dist
mkdir dist
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Each of these packs a folder, which holds the binary and its licences.

archive() {
  local folder=$1 name=${1##*/}
  mkdir "$folder/examples" "$folder/deploy"
  cp -R ./*.md codemode.schema.json docs "$folder"
  cp -R examples/codemode.yaml examples/scripts examples/skills "$folder/examples"
  cp deploy/codemode.service deploy/nginx.conf "$folder/deploy"
  if [ "$GOOS" = windows ]; then
    (cd "$work" && zip -qrX - "$name") >"dist/$name.zip"
  else
    tar -C "$work" --owner=0 --group=0 --numeric-owner -czf "dist/$name.tar.gz" "$name"
  fi
}

bundle() {
  node release/manifest.js bundle "$GOOS/$GOARCH" >"$1/manifest.json"
  # It refuses a manifest that is not valid.
  release/node_modules/.bin/mcpb pack "$1" "dist/${1##*/}.mcpb" >/dev/null
  rm "$1/manifest.json"
}

# The other arguments are those of manifest.js.
npm_package() {
  node release/manifest.js "${@:2}" >"$1/package.json"
  local file
  file=$(cd "$1" && npm pack --loglevel error --cache "$work/cache" --no-update-notifier --pack-destination "$work")
  mv "$work/$file" "dist/codemode-${file##*codemode-}" # without the scope
  rm "$1/package.json"
}

for platform; do
  export GOOS=${platform%/*} GOARCH=${platform#*/}
  folder=$work/codemode_${VERSION}_${GOOS}_$GOARCH
  release/build.sh "$folder"
  bundle "$folder"
  npm_package "$folder" npm "$platform"
  archive "$folder"
done

mkdir "$work/launcher"
cp LICENSE release/npm/codemode.js "$work/launcher"
npm_package "$work/launcher" launcher "$@"

cd dist
if command -v sha256sum >/dev/null; then sha256sum codemode*; else shasum -a 256 codemode*; fi | tee SHA256SUMS
