#!/usr/bin/env bash
# Runs inside in_wine.sh. Gitea is the one for Linux, on the same loopback.
# shellcheck disable=SC2317
set -u
# shellcheck source=tests/beds/checks.sh
source tests/beds/checks.sh

if ! command -v gitea >/dev/null; then
  echo "gitea is not installed"
  [[ -z ${CI:-} ]]
  exit
fi

server=$(mktemp -d)
project=$(mktemp -d)
bed=(python3 -B tests/beds/gitea.py "$server")
"${bed[@]}" serve &
gitea=$!
trap 'kill -KILL $gitea; wait $gitea 2>/dev/null; rm -rf "$server" "$project"' EXIT

after_each() { :; }

test_the_windows_build_runs_a_job_for_gitea() {
  mkdir -p "$project/.gitea/workflows"
  cat >"$project/.gitea/workflows/ci.yml" <<'END'
on: push
jobs:
  greet:
    runs-on: windows
    outputs:
      system: ${{ steps.greet.outputs.system }}
    steps:
      - id: greet
        shell: bash
        run: |
          echo "Hello from $RUNNER_OS to ${{ gitea.repository }} with ${{ gitea.token }}"
          echo "system=$RUNNER_OS" >> "$GITEA_OUTPUT"
END
  read -r url token < <("${bed[@]}" ready url runner_token)
  expect 0 'with Gitea at' wine build/mingw/stoker.exe register --dir 'C:\runner' --url "$url" --token "$token"
  "${bed[@]}" push "$project" app
  expect 0 ': success' wine build/mingw/stoker.exe start --dir 'C:\runner' --once
  expect 0 'Hello from Windows to demo/app with ***\n' "${bed[@]}" ended 1
  expect 0 '"conclusion": "success", "outputs": {"system": "Windows"}' "${bed[@]}" ended 1
}

run_tests
