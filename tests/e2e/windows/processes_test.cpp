#include "tests/e2e/harness.hpp"

namespace stoker::testing {
namespace {

class WindowsProcesses : public EndToEnd {
 protected:
  WindowsProcesses() { default_shell_ = "cmd"; }

  // "(a) (b)" for the orphans a and b.
  static std::string orphans_of(const RunResult& result) {
    Strings names;
    const auto lines = result.lines_after("Terminate orphan process: pid (");
    for (const auto line : split(lines, '|')) {
      const auto parts = split_once(line, ") ");
      if (parts && parse_integer(parts->before)) names.emplace_back(parts->after);
    }
    return join(names, " ");
  }
};

TEST_F(WindowsProcesses, OrphansAreEndedAndNamedHoweverTheyHide) {
  const auto result = run_job(R"(
    steps:
    - run: |
        puppet detach linger
        puppet wait
        puppet detach -i detach linger
        puppet wait)");
  EXPECT_EQ(result.conclusion(), "success");
  EXPECT_EQ(orphans_of(result), "(puppet) (puppet)");
  EXPECT_EQ(names_of_survivors(), Strings{});
}

TEST_F(WindowsProcesses, OneThatChangesOrEmptiesItsTrackingIdIsSpared) {
  const auto result = run_job(R"(
    steps:
    - run: |
        set RUNNER_TRACKING_ID=mine
        puppet detach linger
        puppet wait
        set RUNNER_TRACKING_ID=
        puppet detach linger
        puppet wait)");
  EXPECT_EQ(orphans_of(result), "");
  EXPECT_EQ(names_of_survivors(), (Strings{"puppet", "puppet"}));
}

TEST_F(WindowsProcesses, ATimeoutEndsTheStepsWholeTreeButNotEarlierHelpers) {
  const auto result = run_job(R"(
    steps:
    - run: |
        start /b sleep 600 > nul 2>&1
    - name: slow
      timeout-minutes: 0.1
      run: |
        puppet detach -i linger
        puppet wait
        echo ^> waiting
        puppet wait
    - {if: failure(), run: 'echo ^> ${{ job.status }}'})",
                              {"--cancel-grace", "500ms"});
  EXPECT_EQ(result.seen(), "waiting|failure");
  EXPECT_EQ(result.errors(), "The action 'slow' has timed out after 0.1 minutes.");
  EXPECT_EQ(orphans_of(result), "(sleep)");
  EXPECT_EQ(names_of_survivors(), Strings{});
}

TEST_F(WindowsProcesses, CtrlCReachesAGrandchildAndCleanUpStillRuns) {
  REQUIRE_TOOL("node");
  write_job(R"(
    steps:
    - name: work
      shell: node {0}
      run: |
        process.on('SIGINT', () => console.log('> node'));
        require('child_process').spawn('puppet', ['trap'], {stdio: 'inherit'});
    - {name: next, run: rem}
    - {name: tidy, if: always(), run: 'echo ^> ${{ job.status }}'})");
  // With this grace, the test would time out if Ctrl-C did not arrive.
  auto program = start_run({"--cancel-grace", "1h"});
  ASSERT_TRUE(program.wait_for("puppet is ready"));
  send_signal("INT", program);
  const auto result = finish_run(program);
  EXPECT_THAT(result.seen(), HasSubstr("interrupted"));
  EXPECT_EQ(result.errors(), "The run was interrupted.|The operation was canceled.");
  EXPECT_THAT(result.steps(), HasSubstr("work=cancelled|next=skipped|tidy=success"));
}

TEST_F(WindowsProcesses, WhatIgnoresCtrlCIsTerminated) {
  REQUIRE_TOOL("node");
  write_job(R"~(
    steps:
    - shell: node {0}
      run: |
        process.on('SIGINT', () => console.log('> Ctrl-C'));
        setInterval(() => {}, 1e6);
        console.log('ready', 1 + 1);)~");
  auto program = start_run({"--cancel-grace", "3s"});
  ASSERT_TRUE(program.wait_for("Z ready 2"));
  send_signal("INT", program);
  const auto result = finish_run(program);
  EXPECT_EQ(result.seen(), "Ctrl-C");
  EXPECT_EQ(orphans_of(result), "");
  EXPECT_EQ(names_of_survivors(), Strings{});
}

TEST_F(WindowsProcesses, ADeadWorkersOrphansAreEndedAndAnotherJobsAreNot) {
  write_job("steps: [{run: \"puppet detach -i trap\\necho ready\\npuppet wait\"}]");
  auto daemon = start({"start", "--slots", "2"});
  ASSERT_TRUE(daemon.wait_for("is serving"));
  auto bystander = start({"submit", "-f", "ci.yml"});
  ASSERT_TRUE(bystander.wait_for("Z ready"));
  auto victim = start({"submit", "-f", "ci.yml"});
  ASSERT_TRUE(victim.wait_for("Z ready"));

  kill(worker_of_job(2));
  EXPECT_EQ(victim.wait(), 1);
  EXPECT_THAT(victim.output(), HasSubstr("The job's worker ended with exit code 1."));
  open_gate();
  EXPECT_EQ(bystander.wait(), 0);
  EXPECT_THAT(victim.output(), HasSubstr(") (cmd)\n"));
  EXPECT_THAT(bystander.output(), HasSubstr(") (puppet)\n")) << victim.output();
  EXPECT_EQ(names_of_survivors(), Strings{"stoker"});
}

}  // namespace
}  // namespace stoker::testing
