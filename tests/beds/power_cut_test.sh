#!/bin/bash
# The boot after the power cut with which kernel_test.sh ends. See in_kernel.sh.
# shellcheck source=tests/beds/kernel_guest.sh
source /bed/kernel_guest.sh

export STOKER_DIR=/var/lib/power-cut
start_daemon restarted

after_each() { :; }

test_a_job_that_had_ended_has_its_result_and_its_whole_log() {
  expect 0 success stoker jobs 2
  expect_same 2000 "$(stoker logs 2 | grep -c 'Z line-')"
  expect 0 'Cleaning up orphan processes' stoker logs 2
}

test_a_running_job_keeps_what_it_printed_five_seconds_before_and_fails() {
  expect 0 'as it does when the machine is restarted' stoker logs -f 1
  expect_same 2000 "$(stoker logs 1 | grep -c 'Z line-')"
}

run_tests
cut_the_power
