#!/usr/bin/env bash
# Usage: hack/fuzz.sh DURATION    Runs each fuzz test in turn, since Go runs only one at a time.
set -euo pipefail
cd "$(dirname "$0")/.."

failed=0
while IFS=: read -r file name; do
  go test "./$(dirname "$file")" -run '^$' -fuzz "^${name#func }\$" -fuzztime "$1" </dev/null || failed=1
done < <(grep --recursive --only-matching --include='*_test.go' '^func Fuzz[A-Za-z]*' cmd controllers pkg)
exit "$failed"
