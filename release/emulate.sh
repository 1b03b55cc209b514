#!/usr/bin/env bash
# Runs the engine's tests and the demo for another platform, on Debian for amd64.
# Usage: emulate.sh linux/arm64 | windows/amd64
set -euo pipefail
cd "$(dirname "$0")/.."
export GOOS=${1%/*} GOARCH=${1#*/} CGO_ENABLED=0

if [ "$1" = linux/arm64 ] && [ -z "${IN_NAMESPACE:-}" ]; then
  # Tests and codemode start their own binary again, so the kernel must hand arm64 programs to QEMU.
  # Since Linux 6.7, a user namespace can have that setting to itself.
  IN_NAMESPACE=yes exec unshare --map-root-user --mount sh -ec '
    mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
    cat /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
    exec release/emulate.sh linux/arm64'
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
run=(env)

if [ "$GOOS" = windows ]; then
  run=(wine)
  export WINEPREFIX=$work/wine WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml,winemenubuilder.exe=" LC_ALL=C.UTF-8
  trap 'wineserver --kill || true; wineserver --wait; rm -rf "$work"' EXIT
  wineboot --init
  ld -m i386pep --shared --entry 0 -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" release/wine/bcryptprimitives.def
  # One file joins the binary, and one joins the tests.
  sed s/NAME/main/ release/wine/delete.go.txt >"$work/main.go"
  sed s/NAME/expect/ release/wine/delete.go.txt >"$work/expect.go"
  printf '{"Replace": {"cmd/codemode/wine.go": "%s", "internal/testkit/expect/wine.go": "%s"}}' "$work/main.go" "$work/expect.go" >"$work/overlay.json"
  export GOFLAGS="${GOFLAGS:-} -overlay=$work/overlay.json -ldflags=-checklinkname=0"
fi

go build -o "$work/codemode$(go env GOEXE)" ./cmd/codemode
codemode=("${run[@]}" "$work/codemode$(go env GOEXE)" --config "$work/codemode.json" --data-dir "$work/data")
"${codemode[@]}" version
"${codemode[@]}" demo

# A server on stdio, and TypeScript, each need a child process.
echo '{"mcpServers": {"git": {"command": "${CODEMODE_EXECUTABLE}", "args": ["demo", "server", "git_mcp", "--state", "state"], "cwd": "."}}}' >"$work/codemode.json"
"${codemode[@]}" check
"${codemode[@]}" exec -e 'const answer: number = 6 * 7; return answer' | grep -x 42

# Under QEMU, a log of 20 MB takes longer than the default limit on CPU time.
go test -count 1 -timeout 60m -exec "${run[*]}" -skip "$([ "$GOARCH" != arm64 ] || echo LargeLog)" ./jsengine/... ./catalog/internal/bert
if [ "$GOOS" = windows ]; then
  go test -count 1 -exec wine -run Batch ./proxy/mcpconn
fi
