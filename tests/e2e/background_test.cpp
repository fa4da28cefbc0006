#include "tests/e2e/harness.hpp"

namespace stoker::testing {
namespace {

using Background = EndToEnd;

TEST_F(Background, WhatAStepLeavesIsHiddenUntilAStepWaitsForIt) {
  const auto result = run_job(R"(
    steps:
      - id: slow
        name: Slow
        background: true
        run: echo out=1 >> "$GITHUB_OUTPUT"; echo LEFT=yes >> "$GITHUB_ENV"; exec puppet wait
      - run: echo "> [$LEFT${{ steps.slow.outputs.out }}${{ steps.slow.outcome }}]"; exec puppet open
      - wait: slow
      - run: echo "> $LEFT ${{ steps.slow.outputs.out }} ${{ steps.slow.outcome }}")");
  EXPECT_EQ(result.seen(), "[]|yes 1 success");
  EXPECT_THAT(join(result.log, "\n"),
              HasSubstr("Waiting for background step(s) to complete: Slow"));
  EXPECT_THAT(join(result.log, "\n"),
              HasSubstr("Finished waiting for background step(s).\n  Slow: Succeeded"));
}

TEST_F(Background, ItsVariablesThatDifferOnlyInCaseBecomeOneAsUnderTheOfficialRunner) {
  NOT_ON_WINDOWS("names that differ in case");
  const auto result = run_job(R"(
    steps:
      - {id: b, background: true, run: 'printf "proxy=lower\nPROXY=upper\n" >> "$GITHUB_ENV"'}
      - wait: b
      - run: echo "> $proxy [$PROXY]")");
  EXPECT_EQ(result.seen(), "upper []");
}

TEST_F(Background, AGroupRunsSideBySideAndItsFailureCountsAtItsEnd) {
  const auto result = run_job(R"(
    steps:
      - parallel:
          - {name: first, run: exec puppet wait}
          - {name: second, run: exec puppet open}
          - {name: third, run: exit 3}
          - {name: fourth, if: 'false', run: exit 4}
      - {name: after, run: 'true'})");
  EXPECT_EQ(result.steps(),
            "Set up job=success|first=success|second=success|third=failure|fourth=skipped|"
            "Parallel group=failure|after=skipped|Complete job=success");
  EXPECT_THAT(result.job()["reason"].to_string(), HasSubstr("The step \"third\" failed"));
}

TEST_F(Background, CancellingOneEndsItsProcessesAndNoOthers) {
  NOT_ON_WINDOWS("a shell that can fork");
  const auto result = run_job(R"~(
    steps:
      - {id: server, name: server, background: true, run: 'sleep 600 & echo $! > pid; puppet open; wait'}
      - run: puppet wait
      - {name: other, background: true, run: 'echo > "$BOX/gate"; puppet wait; echo "> alive"'}
      - run: cat "$BOX/gate"; setsid sleep 600 >/dev/null 2>&1 & echo $! > daemon
      - cancel: server
      - run: grep -qs '^State:.[^Z]' /proc/$(cat pid)/status || echo "> gone"; kill -0 $(cat daemon); puppet open)~");
  EXPECT_EQ(result.seen(), "gone|alive");
  EXPECT_EQ(result.conclusion(), "success");
  EXPECT_THAT(result.steps(), HasSubstr("server=cancelled"));
  EXPECT_THAT(result.steps(), HasSubstr("Wait for all background steps=success"));
}

TEST_F(Background, OneThatNoStepWaitsForStillFailsTheJob) {
  const auto result = run_job(R"(
    steps:
      - {name: late, background: true, timeout-minutes: 0.002, run: exec sleep 600}
      - {background: true, continue-on-error: true, run: exit 1}
      - run: echo "> ${{ job.status }}")");
  EXPECT_EQ(result.seen(), "success");
  EXPECT_EQ(result.conclusion(), "failure");
  EXPECT_THAT(result.errors(), HasSubstr("The background step 'late' has timed out after 0.002"));
}

TEST_F(Background, CancellingTheJobStopsThemWhateverTheirCondition) {
  write_job(R"~(
    steps:
      - {name: a, background: true, if: always(), run: 'echo "ready $((1 + 1))"; exec sleep 600'}
      - wait-all:
      - {if: always(), run: 'echo "> tidy"'})~");
  auto program = start_run();
  ASSERT_TRUE(program.wait_for("ready 2"));
  send_signal("INT", program);
  const auto result = finish_run(program);
  EXPECT_THAT(result.steps(), HasSubstr("a=cancelled|Wait for all=cancelled"));
  EXPECT_EQ(result.seen(), "tidy");
}

TEST_F(Background, TheEleventhWaitsForASlot) {
  std::string steps = "steps:\n";
  for (int i = 0; i < 10; ++i)
    steps += concat("- {id: s", i, ", background: true, run: exec puppet linger}\n");
  steps += "- {id: last, background: true, run: 'echo \"> last\"'}\n";
  for (int i = 0; i < 10; ++i) steps += "- run: exec puppet wait\n";
  steps += "- run: echo \"> first\"\n- cancel: s0\n- wait: last\n";
  for (int i = 1; i < 10; ++i) steps += concat("- cancel: s", i, "\n");
  const auto result = run_job(steps);
  EXPECT_EQ(result.seen(), "first|last");
}

TEST_F(Background, MistakesAreRefusedWithTheirPlace) {
  for (const auto& [steps, wanted] : StringMap{
           {"[{id: serve, background: true, run: x}, {wait: srve}]", R"(Did you mean "serve"?)"},
           {"[{wait-all: false}]", R"("wait-all" cannot be false)"},
           {"[{id: a, run: x}, {wait: a, if: 'true'}]", R"("wait" cannot also have "if")"},
           {"[{parallel: [{wait-all: true}]}]", R"(unknown key "wait-all" in "parallel")"}}) {
    write_job("steps: " + steps);
    const auto checked = stoker({"check", "ci.yml"});
    EXPECT_EQ(checked.exit_code, 2);
    EXPECT_THAT(checked.output, ::testing::AllOf(HasSubstr(wanted), HasSubstr("ci.yml:5:")));
  }
}

}  // namespace
}  // namespace stoker::testing
