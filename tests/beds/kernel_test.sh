#!/bin/bash
# On the oldest kernel that Debian 12 has: the three levels of isolation, and the limits. It
# ends with the power cut that power_cut_test.sh looks into. See in_kernel.sh.
# shellcheck source=tests/beds/kernel_guest.sh
source /bed/kernel_guest.sh

echo +memory +cpu +pids >/sys/fs/cgroup/cgroup.subtree_control
useradd --create-home --uid 2000 person
useradd --create-home --system builder

workflow install.yml <<'END'
test ! -e /usr/bin/probe
echo "cache: $(cat ~/.cache/mark 2>&- || echo cold)"; echo warm >~/.cache/mark
mkdir -p p/DEBIAN p/usr/bin; cp /bin/true p/usr/bin/probe
printf 'Package: probe\nVersion: 1\nArchitecture: all\nMaintainer: -\nDescription: -\n' >p/DEBIAN/control
dpkg-deb --build p p.deb; sudo dpkg --install p.deb; probe
test -z "$(sudo cat /var/lib/stoker/control.json /etc/private 2>&-)"
test "$(id -u)" = 0 || test -z "$(sudo cat /var/lib/a/b/c/d/private 2>&-)"
END
workflow write.yml <<'END'
test -z "$(cat /home/person/private 2>&-)"
echo job >~/private; touch /srv/open/page
END
workflow hog.yml <<<'tail /dev/zero'
workflow bystander.yml <<<'echo ready $?; read </srv/open/go; exit 137'
workflow ending.yml <<<'seq -f line-%.0f 2000'
workflow running.yml <<<'seq -f line-%.0f 2000; sleep 3600'
install -m 600 /etc/passwd /etc/private
install -D -m 600 /etc/passwd /var/lib/a/b/c/d/private
chmod 4111 /usr/bin/sudo # As Red Hat has it.
install -d -m 777 /srv/open
mkfifo /srv/open/go
echo mine >/home/person/private

as_person() { HOME=/home/person setpriv --reuid=person --regid=person --clear-groups "$@"; }

# A test that fails must not wait for ever, nor leave its busy jobs to slow the next.
stoker() { timeout --signal=KILL 120 stoker "$@"; }
open_gate() { expect 0 '' sh -c "echo >/srv/open/$1"; }

after_each() {
  local cgroup
  stoker drain --wait --dir /var/lib/stoker
  for cgroup in /sys/fs/cgroup/*/; do echo 1 >"$cgroup/cgroup.kill"; done
}

test_root_has_the_full_level() {
  expect 0 'fresh (full)' stoker run install.yml
  expect 0 'cache: warm' stoker run install.yml
  test ! -e /usr/bin/probe
}

test_a_daemon_with_a_job_user_has_the_full_level() {
  exec 8< <(exec stoker start --dir /var/lib/stoker --job-user builder 2>&1)
  timeout 120 grep -q -m 1 'fresh (full)' <&8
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

# check_only_the_hog_is_blamed TEXT CGROUP OPTION...: TEXT is what the hog is told.
check_only_the_hog_is_blamed() {
  local output
  export STOKER_DIR=/var/lib/$2
  start_daemon "${@:2}" --slots 2
  stoker submit bystander.yml >/dev/null
  wait_for 'Z ready 0' stoker logs -f 1
  expect 1 "$1" stoker submit -f hog.yml
  open_gate go
  output=$(stoker logs -f 1) || true
  [[ $output == *'Exit code 137 means'* && $output != *'memory ran out'* ]] || fail "$output"
  stoker drain --wait >/dev/null
}

test_memory_limit_kills_the_step_in_a_fresh_machine() {
  check_only_the_hog_is_blamed 'because memory ran out' fresh --memory-limit 64MiB --shared-paths /srv/open
}

test_memory_limit_kills_the_step_on_the_host() {
  check_only_the_hog_is_blamed 'because memory ran out' host --memory-limit 64MiB --isolation host
}

test_without_a_limit_no_kill_is_taken_for_this_jobs() {
  mkdir /sys/fs/cgroup/shared
  echo 128M >/sys/fs/cgroup/shared/memory.max
  check_only_the_hog_is_blamed "perhaps another job's" shared --isolation host
}

# The bystander counts until it has had two seconds of processor time, and says how much of the
# time that was. Emulation has one processor, so beside eight loops it would be about a tenth.
test_a_job_that_eats_processor_time_leaves_its_neighbour_an_equal_share() {
  local share
  export STOKER_DIR=/var/lib/shares
  workflow loops.yml <<<'for _ in {1..8}; do while :; do :; done & done; echo ready $?; wait'
  workflow count.yml <<'END'
TIMEFORMAT='share %P'
time bash -c 'ulimit -t 2; while :; do :; done' || true
END
  start_daemon shares --slots 2
  stoker submit loops.yml >/dev/null
  wait_for 'Z ready 0' stoker logs -f 1
  share=$(share_of_count)
  ((share >= 30)) || fail "it had $share%"
  stoker cancel 1 >/dev/null
  stoker drain --wait >/dev/null

  export STOKER_DIR=/var/lib/capped
  start_daemon capped --cpu-limit 0.25
  share=$(share_of_count)
  ((share <= 30)) || fail "it had $share%"
  stoker drain --wait >/dev/null
}

share_of_count() { stoker submit -f count.yml 2>&1 | grep -oP 'Z share \K[0-9]+'; }

# Between the two daemons the controllers are taken back, as by the unit.
test_a_job_that_eats_processes_fails_alone_even_after_a_restart() {
  local options=(processes --slots 2 --process-limit 40 --memory-limit 256MiB --cpu-limit 1 --shared-paths /srv/open)
  local cgroup=/sys/fs/cgroup/processes
  export STOKER_DIR=/var/lib/processes
  mkfifo /srv/open/fork /srv/open/full
  workflow forks.yml <<'END'
echo ready $?; read </srv/open/fork
exec perl -e 'while (defined(my $child = fork)) { sleep unless $child }
  $| = 1; print "full ", 0, "\n"; open my $gate, "/srv/open/full"; <$gate>; exit 1'
END
  workflow neighbour.yml <<<'for _ in {1..10}; do sleep 1 & done; wait'
  start_daemon "${options[@]}"
  stoker submit forks.yml >/dev/null
  wait_for 'Z ready 0' stoker logs -f 1
  kill -KILL "$daemon"
  expect 0 '' flock "$STOKER_DIR/daemon.lock" true
  echo -memory -cpu -pids >$cgroup/cgroup.subtree_control
  start_daemon "${options[@]}"
  expect_same "$(cat $cgroup/job-*/{memory,cpu,pids}.max | xargs)" '268435456 100000 100000 40'
  open_gate fork
  wait_for 'Z full 0' stoker logs -f 1
  expect 0 success stoker submit -f neighbour.yml
  open_gate full
  expect 0 'reached its process_limit of 40' stoker logs -f 1
  expect 0 failure stoker jobs 1
  stoker drain --wait >/dev/null
}

test_without_namespaces_there_is_landlock() {
  echo 0 >/proc/sys/user/max_user_namespaces
  check_level_below_full basic
}

# From here on only what stoker syncs reaches the disk.
leave_one_job_running_and_one_just_ended() {
  export STOKER_DIR=/var/lib/power-cut
  echo "$namespaces" >/proc/sys/user/max_user_namespaces
  sync
  echo 0 >/proc/sys/vm/dirty_writeback_centisecs
  start_daemon power-cut --slots 2
  stoker submit running.yml
  wait_for 'Z line-2000' stoker logs -f 1
  sleep 5
  stoker submit -f ending.yml
}

namespaces=$(cat /proc/sys/user/max_user_namespaces)
run_tests
(leave_one_job_running_and_one_just_ended >/dev/null)
cut_the_power
