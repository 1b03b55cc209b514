#!/usr/bin/env bash
# Builds an archive for each platform, and their checksums, in dist/.
# Usage: [VERSION=v1.2.3] dist.sh [OS/ARCH ...]
set -euo pipefail
cd "$(dirname "$0")/.."

[ $# -gt 0 ] || set -- {linux,darwin,windows}/{amd64,arm64}
export VERSION=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo dev)}
rm -rf dist
mkdir dist

for platform; do
  export GOOS=${platform%/*} GOARCH=${platform#*/}
  name=codemode_${VERSION}_${GOOS}_$GOARCH
  release/build.sh "dist/$name"
  mkdir "dist/$name/examples" "dist/$name/deploy"
  cp -R ./*.md codemode.schema.json docs "dist/$name"
  cp -R examples/codemode.yaml examples/scripts examples/skills "dist/$name/examples"
  cp deploy/codemode.service deploy/nginx.conf "dist/$name/deploy"
  if [ "$GOOS" = windows ]; then
    (cd dist && zip -qrX "$name.zip" "$name")
  else
    tar -C dist --owner=0 --group=0 --numeric-owner -czf "dist/$name.tar.gz" "$name"
  fi
  rm -r "dist/$name"
done

cd dist
if command -v sha256sum >/dev/null; then sha256sum codemode_*; else shasum -a 256 codemode_*; fi | tee SHA256SUMS
