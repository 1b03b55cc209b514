#!/bin/sh
# Rewrites the measured parts of docs/savings.md and docs/token-benchmarks.md, and docs/savings.svg. Run it
# from the repository's root, with the catalog files and OpenAPI documents that the second page credits.
set -eu
[ $# -gt 0 ] || { echo "usage: $0 CATALOG... OPENAPI..." >&2; exit 2; }
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

go run ./cmd/codemode bench --svg docs/savings.svg "$@" >"$work/results"
make --silent bench-clients CATALOGS="$*" FLAGS='-always-on 1200' >"$work/clients"

awk -F' *[|] *' '
  BEGIN {
    bifrost[96] = "58%"; bifrost[251] = "85%"; bifrost[508] = "93%"
    print "| Tools | Median task | All tasks | Bifrost, with a live model |\n| ---: | ---: | ---: | ---: |"
  }
  /^## / { savings = /What Code Mode saves/ }
  savings && $2 in bifrost { print "| " $2 " | " $6 " | " $7 " | " bifrost[$2] " |" }
' "$work/results" >"$work/headline"

# Each <!-- NAME --> is followed by that file, up to <!-- end -->.
for page in docs/savings.md docs/token-benchmarks.md; do
  awk -v work="$work" '
    /^<!-- end -->$/ { replaced = 0 }
    !replaced { print }
    /^<!-- (clients|headline|results) -->$/ {
      replaced = 1
      while ((getline line < (work "/" $2)) > 0) print line
    }
  ' "$page" >"$work/page"
  cp "$work/page" "$page"
done
