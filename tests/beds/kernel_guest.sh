# shellcheck shell=bash
# What the first process of each boot needs. See in_kernel.sh.
# shellcheck source=tests/beds/checks.sh
source /bed/checks.sh

export PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root
export STOKER_NODE_URL=none STOKER_MICROMAMBA_URL=none STOKER_PYTHON_MANIFEST_URL=none
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t cgroup2 cgroup /sys/fs/cgroup
mount -t devtmpfs dev /dev
mkdir -p /dev/pts /dev/shm /project
ln -sfn /proc/self/fd /dev/fd
mount -t devpts pts /dev/pts
/bed/busybox insmod /bed/overlay.ko
/bed/busybox ip link set lo up
cd /project || exit
printf '\n%s\n' "$(uname -sr)"

workflow() {
  printf 'on: push\njobs:\n  t:\n    runs-on: x\n    steps:\n      - run: |\n' >"$1"
  sed 's/^/          /' >>"$1"
}

# start_daemon CGROUP OPTION...: in that cgroup, on the folder $STOKER_DIR.
start_daemon() {
  mkdir -p "/sys/fs/cgroup/$1"
  exec 8< <(echo 0 >"/sys/fs/cgroup/$1/cgroup.procs" && exec stoker start "${@:2}" 2>&1)
  # shellcheck disable=SC2034
  daemon=$!
  timeout 120 grep -q -m 1 'is serving' <&8
}

# Nothing is written back first.
cut_the_power() { /bed/busybox poweroff -n -f; }
