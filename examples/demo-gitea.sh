#!/usr/bin/env bash
# Usage: demo-gitea.sh STOKER
# Starts a throw-away Gitea, registers with it, and pushes the project in demo/. On a terminal, both
# stay up until Enter is pressed.
set -euo pipefail
stoker=$(realpath "$1")
examples=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
if ! command -v gitea >/dev/null; then
  echo "The demo needs gitea on PATH. ./dev installs it if micromamba, mamba or conda is there." >&2
  exit 2
fi
scratch=$(mktemp -d)
server=$(mktemp -d)
export STOKER_DIR=$scratch/runner
bed=(python3 -B "$examples/../tests/beds/gitea.py" "$server")

finish() {
  for process in ${daemon:-} ${gitea:-}; do
    if kill "$process" 2>/dev/null; then wait "$process" || true; fi
  done
  rm -rf "$scratch" "$server"
}
trap finish EXIT

echo "Starting Gitea on 127.0.0.1"
"${bed[@]}" serve &
gitea=$!
read -r url token user password < <("${bed[@]}" ready url runner_token user password)

printf '\n$ stoker register --url %s --token ...\n' "$url"
"$stoker" register --url "$url" --token "$token" --name demo
printf '\n$ stoker start &\n'
"$stoker" start &
daemon=$!

cp -R "$examples/demo" "$scratch/boiler"
"${bed[@]}" push "$scratch/boiler" boiler public
printf '\nPushed the example. Watch its log at %s\n' "$url/$user/boiler/actions/runs/1"
printf 'To run it again there, sign in as %s with the password %s\n\n' "$user" "$password"

result=$("${bed[@]}" ended 1)
[[ $result == *'"conclusion": "success"'* ]]
echo "Gitea has the result: success"
if [[ -t 0 ]]; then read -r -p "Press Enter to stop stoker and Gitea, and delete their files. "; fi
