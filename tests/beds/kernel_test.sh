#!/bin/bash
# The three levels of isolation on the oldest kernel that Debian 12 has. See in_kernel.sh.
# shellcheck source=tests/beds/checks.sh
source /bed/checks.sh

export PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root
export STOKER_NODE_URL=none STOKER_MICROMAMBA_URL=none STOKER_PYTHON_MANIFEST_URL=none
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t devtmpfs dev /dev
mkdir -p /dev/pts /dev/shm /project
ln -sfn /proc/self/fd /dev/fd
mount -t devpts pts /dev/pts
/bed/busybox insmod /bed/overlay.ko
/bed/busybox ip link set lo up
useradd --create-home --uid 2000 person
useradd --create-home --system builder
cd /project || exit
printf '\n%s\n' "$(uname -sr)"

workflow() {
  printf 'on: push\njobs:\n  t:\n    runs-on: x\n    steps:\n      - run: |\n' >"$1"
  sed 's/^/          /' >>"$1"
}

workflow install.yml <<'END'
test ! -e /usr/bin/probe
echo "cache: $(cat ~/.cache/mark 2>&- || echo cold)"; echo warm >~/.cache/mark
mkdir -p p/DEBIAN p/usr/bin; cp /bin/true p/usr/bin/probe
printf 'Package: probe\nVersion: 1\nArchitecture: all\nMaintainer: -\nDescription: -\n' >p/DEBIAN/control
dpkg-deb --build p p.deb; sudo dpkg --install p.deb; probe
test -z "$(sudo cat /var/lib/stoker/control.json /etc/private 2>&-)"
END
workflow write.yml <<'END'
test -z "$(cat /home/person/private 2>&-)"
echo job >~/private; touch /srv/open/page
END
install -m 600 /etc/passwd /etc/private
install -d -m 777 /srv/open
echo mine >/home/person/private

as_person() { HOME=/home/person setpriv --reuid=person --regid=person --clear-groups "$@"; }

after_each() { stoker drain --wait --dir /var/lib/stoker; }

test_root_has_the_full_level() {
  expect 0 'fresh (full)' stoker run install.yml
  expect 0 'cache: warm' stoker run install.yml
  test ! -e /usr/bin/probe
}

test_a_daemon_with_a_job_user_has_the_full_level() {
  exec 8< <(exec stoker start --dir /var/lib/stoker --job-user builder 2>&1)
  grep -q -m 1 'fresh (full)' <&8
  expect 0 'Discarded with the machine' stoker submit -f install.yml --dir /var/lib/stoker
  expect 0 'cache: warm' stoker submit -f install.yml --dir /var/lib/stoker
  test ! -e /usr/bin/probe
}

check_level_below_full() {
  local output
  output=$(as_person stoker run write.yml 2>&1) && fail "$output"
  [[ $output == *"fresh ($1)"*'shared_paths: /srv/open'* ]] || fail "$output"
  as_person stoker run write.yml --shared-paths /srv/open >/dev/null
  rm /srv/open/page
  expect_same mine "$(cat /home/person/private)"
}

test_an_ordinary_account_has_the_rootless_level() {
  check_level_below_full rootless
}

test_without_namespaces_there_is_landlock() {
  echo 0 >/proc/sys/user/max_user_namespaces
  check_level_below_full basic
}

run_tests
/bed/busybox poweroff -f
