#!/usr/bin/env bash
# Usage: in_systemd.sh FOLDER SCRIPT
# Boots a throw-away Debian with systemd and no network, with FOLDER at /mnt, and runs /mnt/SCRIPT in
# it as root. Prints what the script printed, and exits as it did. Needs root.
# shellcheck disable=SC2317
set -euo pipefail
folder=$1
script=$2

# The machine gets a cgroup of its own to rule, and sees no other.
cgroup=$(findmnt --noheadings --types cgroup2 --output TARGET | head -n 1)
cgroup+=$(sed -n 's/^0:://p' /proc/self/cgroup)/stoker-bed-$$
mkdir "$cgroup"
remove_cgroup() {
  echo 1 >"$cgroup/cgroup.kill"
  while grep -q 'populated 1' "$cgroup/cgroup.events"; do sleep 0.1; done
  find "$cgroup" -depth -type d -exec rmdir {} +
}
trap remove_cgroup EXIT

boot() {
  ip link set lo up
  umount --recursive /sys/fs/cgroup
  mount -t sysfs sysfs /sys
  mount -t cgroup2 none /sys/fs/cgroup
  mount -t tmpfs tmpfs /run
  mount -t tmpfs tmpfs /dev/shm
  systemd-nspawn --quiet --directory="$DEV_CACHE/systemd" --volatile=overlay --register=no \
    --keep-unit --private-network --resolv-conf=off --timezone=off --link-journal=no \
    --console=pipe --bind="$1:/mnt" --boot -- systemd.mask=timers.target \
    systemd.run="\"/bin/sh -c 'exec /mnt/$2 >/mnt/output 2>&1'\"" </dev/null >"$1/console" 2>&1
}
export -f boot

status=0
(
  echo "$BASHPID" >"$cgroup/cgroup.procs"
  exec timeout --signal=KILL 15m unshare --cgroup --mount --net --uts --ipc --pid --fork \
    --mount-proc --kill-child bash -ec 'boot "$@"; exit' - "$folder" "$script"
) || status=$?
cat "$folder/output" || cat "$folder/console"
exit "$status"
