#!/usr/bin/env bash
# Usage: demo.sh STOKER
# Starts a daemon in a throw-away folder, submits the project in demo/ and follows its log.
set -euo pipefail
stoker=$(realpath "$1")
examples=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
scratch=$(mktemp -d)
export STOKER_DIR=$scratch/runner
export STOKER_ISOLATION=fresh # The example leaves files about.

finish() {
  if [[ -n ${daemon:-} ]] && kill "$daemon" 2>/dev/null; then wait "$daemon" || true; fi
  rm -rf "$scratch"
}
trap finish EXIT

show() { printf '\n$ %s\n' "$*"; }

cp -R "$examples/demo" "$scratch/project"
cd "$scratch/project"
git -c init.defaultBranch=main init --quiet
git add .
git -c user.name=demo -c user.email=demo@example.com -c commit.gpgSign=false \
  commit --quiet --no-verify --message "Add the demo"

show "stoker start --hook-job-completed examples/job-completed.sh &"
mkfifo "$scratch/daemon-log"
"$stoker" start --hook-job-completed "$examples/job-completed.sh" 2>"$scratch/daemon-log" &
daemon=$!
# The daemon's first line says that it is ready, or why it is not.
exec 3<"$scratch/daemon-log"
read -r first_line <&3
echo "$first_line"

show "stoker status"
"$stoker" status
show "stoker submit .github/workflows/ci.yml"
"$stoker" submit .github/workflows/ci.yml
show "stoker logs -f 1"
"$stoker" logs -f 1
for _ in 1 2; do
  show "stoker submit -f .github/workflows/fresh.yml"
  "$stoker" submit -f .github/workflows/fresh.yml | grep -E 'Z (Isolation|Discarded|Found|Installed)'
done
show "stoker jobs --json"
"$stoker" jobs --json | tee "$scratch/jobs.json"
if [[ -t 0 && -t 1 ]]; then
  printf '\n%s\n' "$("$stoker" status | grep ^Page)"
  read -rp "Press Enter to stop the daemon. "
fi
show "stoker drain --wait"
"$stoker" drain --wait
grep -q '"conclusion": "success"' "$scratch/jobs.json"
