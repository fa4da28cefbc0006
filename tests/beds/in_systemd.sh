#!/usr/bin/env bash
# Usage: in_systemd.sh FOLDER SCRIPT
# Boots a throw-away Debian with systemd and no network, with FOLDER at /mnt, and runs /mnt/SCRIPT in
# it as root. Prints what the script printed, and exits as it did. Needs root.
# shellcheck disable=SC2317
set -euo pipefail
folder=$1
script=$2

# shellcheck source=tests/beds/isolation.sh
source "$(dirname "${BASH_SOURCE[0]}")/isolation.sh"

# A copy of the tree, since the full isolation cannot put its layer on an overlay.
boot() {
  systemd-nspawn --quiet --directory="$DEV_CACHE/systemd" --ephemeral --register=no \
    --keep-unit --private-network --resolv-conf=off --timezone=off --link-journal=no \
    --console=pipe --bind="$1:/mnt" --boot -- systemd.mask=timers.target \
    systemd.run="\"/bin/sh -c 'exec /mnt/$2 >/mnt/output 2>&1'\"" </dev/null >"$1/console" 2>&1
}
export -f boot

status=0
isolated 15m boot "$folder" "$script" || status=$?
cat "$folder/output" || cat "$folder/console"
exit "$status"
