#include "tests/e2e/harness.hpp"

namespace stoker::testing {
namespace {

class Processes : public EndToEnd {
 protected:
  // `linger NAME` takes that name, says so through the gate, and never ends.
  Processes() {
    box_.write("linger", unindent(R"(
      #!/bin/sh
      printf %s "$1" > /proc/self/comm; echo > "${0%/*}/gate"; read -r line < "${0%/*}/never")"));
    if (!on_windows()) shell(R"(chmod +x "$BOX/linger"; mkfifo "$BOX/never")");
  }

  void set_hooks(std::string_view started, std::string_view completed) {
    box_.write("started.sh", started);
    box_.write("completed.sh", completed);
    environment_.set("ACTIONS_RUNNER_HOOK_JOB_STARTED", (box_.path() / "started.sh").string());
    environment_.set("ACTIONS_RUNNER_HOOK_JOB_COMPLETED", (box_.path() / "completed.sh").string());
  }
};

// The gate is opened both ways, or the writer before could end the next read by closing.
TEST_F(Processes, OrphansAreEndedAndNamedHoweverTheyHide) {
  NOT_ON_WINDOWS("coreutils");
  const auto result = run_job(R"(
    steps:
      - run: |
          exec > /dev/null 2>&1
          setsid "$BOX/linger" by-setsid & read <> "$BOX/gate"
          ( ( "$BOX/linger" by-double-fork & ) & ); read <> "$BOX/gate"
          env -i "$BOX/linger" by-env-i & read <> "$BOX/gate"
          ( trap '' INT TERM HUP; setsid env -i "$BOX/linger" by-all & ); read <> "$BOX/gate")");
  EXPECT_EQ(result.conclusion(), "success");
  const auto ended = result.lines_after("Terminate orphan process: ");
  for (const auto* name : {"by-setsid", "by-double-fork", "by-env-i", "by-all"}) {
    EXPECT_THAT(ended, ::testing::ContainsRegex(concat(R"(pid \([0-9]+\) \()", name, R"(\))")));
  }
  EXPECT_EQ(names_of_survivors(), Strings{});
}

TEST_F(Processes, OneThatChangesItsTrackingIdIsSparedUnlessThatIsForbidden) {
  NOT_ON_WINDOWS("coreutils");
  // As the job's last act, with no wait for it to start.
  write_job(R"(steps: [{run: 'RUNNER_TRACKING_ID= sleep 600 > /dev/null 2>&1 &'}])");
  EXPECT_THAT(run({"--allow-detached-processes", "false"}).lines_after("Terminate orphan"),
              HasSubstr("(sleep)"));
  EXPECT_EQ(names_of_survivors(), Strings{});
  const auto spared = run();
  EXPECT_EQ(spared.lines_after("Terminate orphan"), "");
  EXPECT_EQ(contains(spared.errors(), "asks to outlive the job"), is_fresh_pass());
  EXPECT_EQ(names_of_survivors(), is_fresh_pass() ? Strings() : Strings{"sleep"});
}

TEST_F(Processes, ABackgroundProcessLivesOnMayPrintAndIsReapedWhenKilled) {
  NOT_ON_WINDOWS("coreutils");
  const auto result = run_job(R"(
    steps:
      - run: |
          ( read < "$BOX/gate"; echo "> too late"; echo > "$BOX/gate"; exec sleep 600 ) &
          echo "HELPER=$!" >> "$GITHUB_ENV"
      - run: |
          echo > "$BOX/gate"; read < "$BOX/gate"
          kill "$HELPER"; tail --pid "$HELPER" -s 0.01 -f /dev/null; echo "> gone")");
  EXPECT_EQ(result.seen(), "gone");
  EXPECT_EQ(result.lines_after("A process in the background still holds this step's output. "),
            "What it prints from now on is not logged: send that to a file.");
}

TEST_F(Processes, StepsStartWithDefaultSignalsNoInputAndNoStrayDescriptors) {
  NOT_ON_WINDOWS("coreutils");
  const auto result = run_job(R"(
    steps:
      - shell: sh
        run: |
          ignored=$(awk '/SigIgn/ { print $2 }' /proc/self/status)
          echo ">" $((0x$ignored & 0x7fffffff)) $(cat | wc -c)
          echo ">" $(ls /proc/self/fd))");
  EXPECT_EQ(result.seen(), "0 0|0 1 2 3");
}

TEST_F(Processes, ATimeoutEndsTheStepsWholeTreeButNotEarlierHelpers) {
  NOT_ON_WINDOWS("coreutils");
  const auto result = run_job(R"(
    steps:
      - run: setsid "$BOX/linger" earlier > /dev/null 2>&1 & read < "$BOX/gate"
      - name: slow
        timeout-minutes: 0.03
        run: |
          ( setsid env -i "$BOX/linger" detached & ); read <> "$BOX/gate"
          echo "> waiting"; sleep 600
      - if: failure()
        run: echo "> ${{ job.status }}")");
  EXPECT_EQ(result.seen(), "waiting|failure");
  EXPECT_EQ(result.errors(), "The action 'slow' has timed out after 0.03 minutes.");
  EXPECT_THAT(result.lines_after("Terminate orphan process: "),
              ::testing::MatchesRegex(R"(pid \([0-9]+\) \(earlier\))"));
  EXPECT_EQ(names_of_survivors(), Strings{});
}

TEST_F(Processes, AJobsTimeoutCancelsItAndSaysWhy) {
  const auto result = run_job(R"(
    timeout-minutes: 0.01
    steps:
      - run: exec sleep 600
      - {if: cancelled(), run: 'echo "> cleaned up"'})");
  EXPECT_EQ(result.conclusion(), "cancelled");
  EXPECT_EQ(result.seen(), "cleaned up");
  EXPECT_EQ(result.job()["reason"].to_string(),
            "The job has exceeded the maximum execution time of 600ms.");
  EXPECT_THAT(result.errors(), Not(HasSubstr("maximum execution time")));
  EXPECT_THAT(result.job()["annotations"].items().at(0)["message"].to_string(),
              HasSubstr("maximum execution time"));
  EXPECT_THAT(result.job()["digest"]["failure_lines"].items().at(0).to_string(),
              HasSubstr("maximum execution time"));
}

TEST_F(Processes, CtrlCReachesAGrandchildAndCleanUpStillRuns) {
  NOT_ON_WINDOWS("coreutils");
  set_hooks("true", "echo '> hook'");
  box_.write("child.sh",
             R"(trap 'echo "> trapped"; exit 1' INT; echo "ready 2"; read <> "$BOX/gate")");
  write_job(R"(
    steps:
      - {name: work, run: 'bash -c ''bash "$BOX/child.sh"; true''; true'}
      - {name: next, run: 'true'}
      - {name: tidy, if: always(), run: 'echo "> ${{ job.status }}"'})");
  // With this grace, the test would time out if the runner waited longer than it must.
  auto program = start_run({"--cancel-grace", "1h"});
  ASSERT_TRUE(program.wait_for("ready 2"));
  send_signal("INT", program);
  const auto result = finish_run(program);
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_EQ(result.conclusion(), "cancelled");
  EXPECT_EQ(result.seen(), "trapped|cancelled|hook");
  EXPECT_EQ(result.errors(), "The run was interrupted.|The operation was canceled.");
  EXPECT_THAT(result.steps(), HasSubstr("work=cancelled|next=skipped|tidy=success"));
}

TEST_F(Processes, WhatIgnoresTheInterruptIsTerminatedAndThenKilled) {
  NOT_ON_WINDOWS("coreutils");
  write_job(R"~(
    steps:
      - run: |
          trap 'echo "> INT"' INT; trap 'echo "> TERM"' TERM
          echo "ready $((1 + 1))"
          while true; do sleep 600 & wait || true; done)~");
  auto program = start_run({"--cancel-grace", "3s"});
  ASSERT_TRUE(program.wait_for("ready 2"));
  send_signal("TERM", program);
  const auto result = finish_run(program);
  EXPECT_EQ(result.seen(), "INT|TERM");
  EXPECT_EQ(result.lines_after("Terminate orphan"), "");
  EXPECT_EQ(names_of_survivors(), Strings{});
}

TEST_F(Processes, AnAlwaysStepOutlivesCancellationUntilItIsForced) {
  set_hooks("true", "echo '> hook'");
  write_job(R"~(
    steps:
      - if: always()
        run: echo "ready $((1 + 1))"; exec puppet wait
      - {if: always(), run: 'echo "> step $((1 + 2))"; exec sleep 600'}
      - {if: always(), run: 'echo "> not reached"'})~");
  auto program = start_run();
  ASSERT_TRUE(program.wait_for("ready 2"));
  send_signal("INT", program);
  open_gate();
  ASSERT_TRUE(program.wait_for("> step 3"));
  send_signal("INT", program);
  EXPECT_EQ(finish_run(program).seen(), "step 3|hook");
}

TEST_F(Processes, CleanUpAfterCancellationHasATimeLimit) {
  const auto result = run_job(R"(
    timeout-minutes: 0.005
    steps: [{name: stuck, if: always(), run: exec sleep 600}])",
                              {"--cancel-timeout", "1s"});
  EXPECT_THAT(result.steps(), HasSubstr("stuck=cancelled"));
}

TEST_F(Processes, UnderRunAWorkerEndsItsJobWhenStokerIsKilled) {
  write_job(
      R"~(steps: [{run: exec puppet detach linger}, {run: 'echo "ready $((1 + 1))"; exec sleep 600'}])~");
  auto program = start_run();
  ASSERT_TRUE(program.wait_for("ready 2"));
  send_signal("KILL", program);
  EXPECT_TRUE(wait_for_survivors());
}

TEST_F(Processes, BothHooksRunAroundTheJob) {
  NOT_ON_WINDOWS("coreutils");
  set_hooks(R"(echo "> started $GITHUB_JOB ${MINE-unset}"; echo FROM_HOOK=yes >> "$GITHUB_ENV")",
            R"(echo "> completed in ${PWD##*/}")");
  const auto result = run_job(R"(
    env: {MINE: mine}
    steps: [{name: work, run: 'echo "> $FROM_HOOK"; rm -r "$GITHUB_WORKSPACE"; exit 1'}])");
  EXPECT_EQ(result.seen(), "started t unset|yes|completed in project");
  EXPECT_EQ(result.steps(),
            "Set up job=success|Set up runner=success|work=failure|Complete "
            "runner=success|Complete job=success");
  EXPECT_EQ(result.lines_after("A job "),
            "started hook has been configured by the self-hosted runner administrator|"
            "completed hook has been configured by the self-hosted runner administrator");
}

TEST_F(Processes, AFailedStartHookLetsNoWorkflowCodeRun) {
  set_hooks("exit 7", "echo '> completed'");
  const auto result = run_job(R"(steps: [{if: always(), run: 'echo "> not reached"'}])");
  EXPECT_EQ(result.conclusion(), "failure");
  EXPECT_EQ(result.seen(), "completed");
}

TEST_F(Processes, AHookThatHangsTimesOut) {
  set_hooks("true", "exec sleep 600");
  environment_.erase("ACTIONS_RUNNER_HOOK_JOB_STARTED");
  const auto result = run_job("steps: [{run: 'true'}]", {"--hook-timeout", "200ms"});
  EXPECT_EQ(result.conclusion(), "failure");
  EXPECT_THAT(result.errors(), HasSubstr("The hook has timed out after 200ms"));
  EXPECT_EQ(names_of_survivors(), Strings{});
}

}  // namespace
}  // namespace stoker::testing
