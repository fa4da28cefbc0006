#!/usr/bin/env bash
# Usage: check_runner_version.sh TAG
# Fails if TAG, such as v2.330.0, is a later release of actions/runner than the one that stoker states.
set -euo pipefail
header=agent/queue/github/runner_version.hpp
latest=${1:?name the latest release of actions/runner}
latest=${latest#v}
ours=$(sed -n 's/.* kRunnerVersion = "\(.*\)";.*/\1/p' "$header")

for version in "$ours" "$latest"; do
  [[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]] ||
    { echo "error: cannot compare '$latest' with '$ours' from $header" >&2 && exit 2; }
done
if printf '%s\n' "$latest" "$ours" | sort --version-sort --check=quiet; then
  echo "stoker states $ours, and the latest actions/runner is $latest."
else
  echo "::error file=$header::actions/runner $latest is out, and GitHub will turn $ours away in time." \
    "Read https://github.com/actions/runner/compare/v$ours...v$latest, then raise kRunnerVersion and its date."
  exit 1
fi
