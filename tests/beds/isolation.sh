# shellcheck shell=bash
# For beds whose programs expect a machine to themselves. Needs root.

enter_isolation() {
  ip link set lo up
  umount --recursive /sys/fs/cgroup
  mount -t sysfs sysfs /sys
  mount -t cgroup2 none /sys/fs/cgroup
  mount -t tmpfs tmpfs /run
  mount -t tmpfs tmpfs /dev/shm
}
export -f enter_isolation

remove_cgroup() {
  echo 1 >"$1/cgroup.kill"
  while grep -q 'populated 1' "$1/cgroup.events"; do sleep 0.1; done
  find "$1" -depth -type d -exec rmdir {} +
}

# isolated TIME_LIMIT COMMAND...
# COMMAND gets mounts, pids and a loopback of its own, and a cgroup to rule. It sees no other.
isolated() (
  cgroup=$(findmnt --noheadings --types cgroup2 --output TARGET | head -n 1)
  cgroup+=$(sed -n 's/^0:://p' /proc/self/cgroup)/stoker-bed-$$
  mkdir "$cgroup" || exit
  trap 'remove_cgroup "$cgroup"' EXIT
  (
    echo "$BASHPID" >"$cgroup/cgroup.procs" || exit
    exec timeout --signal=KILL "$1" unshare --cgroup --mount --net --uts --ipc --pid --fork \
      --mount-proc --kill-child bash -ec 'enter_isolation; "$@"; exit' - "${@:2}"
  )
)
