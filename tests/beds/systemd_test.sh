#!/usr/bin/env bash
# Runs as root in the machine that in_systemd.sh boots, with the packages in /mnt.
# shellcheck disable=SC2317,SC2016
set -u
# shellcheck source=tests/beds/checks.sh
source /mnt/checks.sh
export LANG=C.UTF-8 HOME=/root SYSTEMD_PAGER=

systemctl start multi-user.target
mkdir -p /opt/unpacked /srv/project
tar -xf /mnt/stoker-*.tar.gz -C /opt/unpacked --strip-components=1
unpacked=/opt/unpacked/bin/stoker
useradd --create-home builder
mkfifo -m 666 /srv/gate
cd /srv/project || exit
cat >gated.yml <<'END'
on: push
jobs:
  gated:
    runs-on: self-hosted
    steps:
      - run: echo "worker $PPID is ready"; read -r < /srv/gate; echo "worker $PPID is done"
END
cat >facts.yml <<'END'
on: push
jobs:
  facts:
    runs-on: self-hosted
    steps:
      - run: |
          echo "as $(id -un) in $PWD, told [${NOTIFY_SOCKET-}${WATCHDOG_USEC-}]"
          group=/sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)
          mkdir "$group/mine"; rmdir "$group/mine"
END

after_each() {
  local unit
  for unit in $(systemctl list-units --all --plain --no-legend 'stoker*' | cut -d' ' -f1); do
    systemctl kill --signal=KILL "$unit"
    systemctl disable --now "$unit"
  done
  dpkg --purge stoker
  rm -rf /etc/systemd/system/stoker* /etc/sudoers.d/stoker /var/lib/stoker*
  systemctl daemon-reload
  systemctl reset-failed
  userdel stoker
}

property() { systemctl show --value --property="$2" "$1"; }
open_gate() { expect 0 '' sh -c 'echo > /srv/gate'; }
follow_journal() { wait_for "$1" journalctl --follow --lines=all --output=cat "_SYSTEMD_UNIT=$2.service"; }
worker_of_job() { grep -m 1 -oP 'Z worker \K[0-9]+(?= is ready)' "/var/lib/stoker/jobs/local-$1/job.log"; }

install_deb() {
  expect 0 'Setting up stoker' dpkg --install /mnt/stoker_*.deb
  export STOKER_DIR=/var/lib/stoker
}

start_gated_job() {
  expect 0 gated stoker submit gated.yml
  wait_for ' is ready' sh -c 'stoker logs -f 1 | grep --line-buffered "Z worker [0-9]"'
}

expect_nothing_installed() {
  expect 3 'is not installed' "$unpacked" service status
  expect 2 '' getent passwd stoker
  expect_same "$(find /etc/systemd/system /var/lib -maxdepth 2 -name 'stoker*')" ''
}

test_the_deb_starts_a_unit_that_runs_jobs_under_its_own_account() {
  install_deb
  expect_same "$(property stoker ActiveState) $(property stoker UnitFileState)" 'active enabled'
  expect_same "$(property stoker StatusText)" 'Serving: 0 of 1 slot(s) busy'
  expect_same "$(stat -c '%U %a' /var/lib/stoker)" 'stoker 700'
  expect 0 'Z as stoker in /var/lib/stoker/_work/project/project, told []' stoker submit -f facts.yml
  follow_journal 'Finished local-1: success' stoker
  expect 0 'Starting local-1' journalctl --unit=stoker --priority=info..info
  expect 0 'Folder:  /var/lib/stoker' stoker service status
  expect 1 'add --dir /var/lib/stoker' env -u STOKER_DIR stoker status
  expect 0 '"status": "ok"' sh -c 'stoker doctor --json | grep -A 3 "\"name\": \"cgroup\""'
  expect_same "$(systemd-analyze verify --man=no stoker.service 2>&1)" ''
}

test_the_deb_and_the_tarball_run_their_example() {
  expect 0 'Z Hello from Linux' "$unpacked" run /opt/unpacked/share/doc/stoker/examples/hello.yml
  expect_same "$(ldd "$unpacked" | grep -vE 'linux-vdso|/ld-linux|lib[cm]\.so')" ''
  expect 0 '' dpkg --install /mnt/stoker_*.deb
  expect 0 'Z Hello from Linux' stoker run /usr/share/doc/stoker/examples/hello.yml
}

test_a_job_can_use_sudo() {
  install_deb
  echo 'stoker ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/stoker
  echo '{on: push, jobs: {j: {runs-on: x, steps: [{run: sudo touch /usr/made /tmp/made}]}}}' >sudo.yml
  expect 0 success stoker submit -f sudo.yml
  expect 0 '' rm /usr/made /tmp/made
}

test_a_stop_waits_for_the_running_job() {
  install_deb
  start_gated_job
  stoker service stop >/tmp/stopped 2>&1 &
  local stopping=$!
  follow_journal 'Draining' stoker
  expect_same "$(property stoker ActiveState) $(property stoker TimeoutStopUSec)" 'deactivating infinity'
  open_gate
  wait "$stopping"
  expect 0 'The service stoker is stopped.' cat /tmp/stopped
  expect_same "$(property stoker ActiveState) $(property stoker Result)" 'inactive success'
  expect 0 'Finished local-1: success' cat /var/lib/stoker/logs/stoker.log
}

test_after_sigkill_it_comes_back_and_the_same_worker_runs_on() {
  local daemon worker
  install_deb
  start_gated_job
  daemon=$(property stoker MainPID)
  worker=$(worker_of_job 1)
  kill -KILL "$daemon"
  follow_journal 'Adopting local-1' stoker
  expect 0 'is running' stoker service start
  [[ $(property stoker MainPID) != "$daemon" ]] || fail 'the daemon was not restarted'
  expect 0 'stoker worker' ps -o args= -p "$worker"
  open_gate
  expect 0 "Z worker $worker is done" stoker logs -f 1
  expect 0 success stoker jobs
}

test_the_watchdog_replaces_a_daemon_that_hangs_and_only_that() {
  local daemon
  mkdir /etc/systemd/system/stoker.service.d
  printf '[Service]\nWatchdogSec=2s\nWatchdogSignal=KILL\n' >/etc/systemd/system/stoker.service.d/quick.conf
  install_deb
  echo '{on: push, jobs: {j: {runs-on: x, steps: [{run: sleep 5}]}}}' >outlasts.yml
  expect 0 success stoker submit -f outlasts.yml
  expect_same "$(property stoker NRestarts)" 0
  daemon=$(property stoker MainPID)
  kill -STOP "$daemon"
  wait_for 'Scheduled restart job' journalctl --follow --lines=all --since=-1s --unit=stoker
  expect 0 'is running' stoker service start
  [[ $(property stoker MainPID) != "$daemon" ]] || fail 'the daemon was not restarted'
}

test_a_wrong_setting_is_shown_and_not_retried() {
  install_deb
  expect 0 stopped stoker service stop
  echo 'solts: 2' >>/etc/stoker/stoker.yml
  expect 1 'Did you mean "slots"?' stoker service start
  expect_same "$(property stoker ActiveState) $(property stoker NRestarts)" 'failed 0'
  expect 3 'has failed' stoker service status
}

test_a_reload_takes_up_settings_and_spares_a_job() {
  install_deb
  start_gated_job
  echo 'slots: 3' >>/etc/stoker/stoker.yml
  expect 0 'has been reloaded' stoker service reload
  expect 0 '1 of 3 slot(s) busy' stoker status
  echo 'solts: 2' >>/etc/stoker/stoker.yml
  expect 1 '' systemctl reload stoker
  open_gate
  expect 0 "Z worker $(worker_of_job 1) is done" stoker logs -f 1
  expect_same "$(property stoker ActiveState) $(property stoker NRestarts)" 'active 0'
  expect 0 'told []' stoker submit -f facts.yml
}

test_jobs_can_run_as_another_account_than_the_daemon() {
  expect 0 'It runs as root' "$unpacked" service install --job-user guest
  expect 0 'It runs as root' "$unpacked" service install
  expect 2 'jobs would run as root' "$unpacked" service install --job-user ''
  expect 0 'is running' "$unpacked" service start
  expect 0 'Account: root, with jobs as guest' "$unpacked" service status
  echo '{on: push, jobs: {j: {runs-on: x, steps: [{run: touch ~/mine; id -un; cat /var/lib/stoker/control.json}]}}}' >peek.yml
  expect 1 'control.json: Permission denied' "$unpacked" submit -f peek.yml --dir /var/lib/stoker
  expect 0 'Z guest' "$unpacked" logs 1 --dir /var/lib/stoker
}

test_upgrading_spares_a_job_and_purging_keeps_the_data() {
  install_deb
  start_gated_job
  install_deb
  expect 0 '' test "/proc/$(property stoker MainPID)/exe" -ef /usr/bin/stoker
  expect 0 '1 of 1 slot(s) busy' stoker status
  open_gate
  expect 0 'is done' stoker logs -f 1
  expect 0 'belongs to a package' stoker service uninstall
  expect 0 '' dpkg --purge stoker
  expect_same "$(property stoker LoadState)" not-found
  expect 0 'is done' cat /var/lib/stoker/jobs/local-1/job.log
}

test_each_command_can_be_repeated_and_uninstalling_keeps_the_data() {
  for _ in 1 2; do expect 0 'It runs as stoker in /var/lib/stoker.' "$unpacked" service install; done
  expect 3 '"state": "stopped"' "$unpacked" service status --json
  for _ in 1 2; do expect 0 'is running' "$unpacked" service start; done
  expect 0 success "$unpacked" submit -f facts.yml --dir /var/lib/stoker
  for _ in 1 2; do expect 0 'is stopped' "$unpacked" service stop; done
  expect 0 'is running' "$unpacked" service start
  expect 0 'Its data in /var/lib/stoker is kept' "$unpacked" service uninstall
  expect 0 'is not installed' "$unpacked" service uninstall
  expect 1 'Run "stoker service install" first.' "$unpacked" service start
  expect_same "$(find /etc/systemd/system -name 'stoker*')$(pgrep -x stoker)" ''
  expect 0 'as stoker' cat /var/lib/stoker/jobs/local-1/job.log
}

test_named_instances_live_side_by_side_in_paths_of_any_kind() {
  local odd="/srv/it's \"100%n\" \$HOME \${USER} café\\x" plain='/srv/50%n café'
  mkdir -p "$odd" "$plain"
  cp "$unpacked" "$odd"
  cp "$unpacked" "$plain"
  expect 0 'It runs as builder' "$odd/stoker" service install --instance a --dir "$odd/a" --account builder
  expect 0 'It runs as stoker' "$plain/stoker" service install --instance b --dir "$plain/b"
  expect 0 "as builder in $odd/a." "$odd/stoker" service install --instance a
  for name in a b; do
    expect 0 'is running' "$unpacked" service start --instance $name
    expect_same "$(systemd-analyze verify --man=no stoker-$name.service 2>&1)" ''
  done
  expect 0 "Z as builder in $odd/a/_work" "$unpacked" submit -f facts.yml --dir "$odd/a"
  expect 0 "Z as stoker in $plain/b/_work" "$unpacked" submit -f facts.yml --dir "$plain/b"
}

test_a_user_can_have_a_service_of_their_own() {
  local as_builder=(runuser -u builder -- env HOME=/home/builder "$unpacked")
  expect 1 'there is no systemd for the user builder' "${as_builder[@]}" service install --user
  expect 0 '' systemctl start "user@$(id -u builder).service"
  expect 0 'loginctl enable-linger builder' "${as_builder[@]}" service install --user
  expect 0 'is running' "${as_builder[@]}" service start --user
  expect 0 'Z as builder in /home/builder/.local/share/stoker/' "${as_builder[@]}" submit -f facts.yml
  expect 0 'is kept' "${as_builder[@]}" service uninstall --user
  expect 3 'is not installed' "${as_builder[@]}" service status --user
}

test_a_refused_install_names_its_cause_and_leaves_nothing() {
  mkdir -p /srv/roots /srv/misspelt /root/bin
  cp "$unpacked" /root/bin
  echo 'solts: 2' >/srv/misspelt/stoker.yml
  expect 1 'only root may change a system service' runuser -u builder -- "$unpacked" service install
  expect 2 'there is no account "nobody-here"' "$unpacked" service install --account nobody-here
  expect 2 'cannot use /srv/roots: Permission denied' "$unpacked" service install --dir /srv/roots
  expect 2 'may not enter a folder above it' "$unpacked" service install --dir /root/new/data
  expect 2 'cannot run /root/bin/stoker' /root/bin/stoker service install
  expect 2 'Did you mean "slots"?' "$unpacked" service install --dir /srv/misspelt
  expect 2 'cannot take the path' "$unpacked" service install --dir $'/srv/a\nb'
  expect 2 'cannot be named "a/b"' "$unpacked" service install --instance a/b
  expect 1 'is not running systemd' unshare --mount sh -c "mount -t tmpfs tmpfs /run; $unpacked service install"
  [[ ! -e /root/new ]] || fail '/root/new was left behind'
  expect_nothing_installed
}

run_tests
