#include "tests/e2e/harness.hpp"

namespace stoker::testing {
namespace {

using Stopping = EndToEnd;

// It takes no room, and hashFiles' own limit of two minutes would not be enough to read it.
constexpr std::string_view kMakeHugeFile = "steps:\n  - run: truncate -s 1T huge\n";

TEST_F(Stopping, AStepsTimeoutEndsHashFiles) {
  NOT_ON_WINDOWS("coreutils");
  const auto result = run_job(concat(kMakeHugeFile, R"~(
  - {name: Hash, timeout-minutes: 0.002, run: 'true', working-directory: "${{ hashFiles('huge') }}"}
  - {if: failure(), run: 'echo "> went on"'})~"));
  EXPECT_EQ(result.errors(), "The action 'Hash' has timed out after 0.002 minutes.");
  EXPECT_EQ(result.seen(), "went on");
}

TEST_F(Stopping, CancellingAJobEndsHashFilesWhereverAStepCallsIt) {
  NOT_ON_WINDOWS("coreutils");
  write_job(concat(kMakeHugeFile, R"~(
  - run: echo text > small; echo "ready $((1 + 1))"
  - {name: If, if: "hashFiles('huge')", run: 'true'}
  - {name: Env, env: {A: "${{ hashFiles('huge') }}"}, run: 'true'}
  - {name: Name, run: "echo ${{ hashFiles('huge') }}"}
  - if: always() && env.A
    env: {A: "${{ hashFiles('small') }}"}
    run: echo "> ${#A}")~"));
  auto program = start_run();
  ASSERT_TRUE(program.wait_for("ready 2"));
  send_signal("INT", program);
  const auto result = finish_run(program);
  EXPECT_THAT(result.steps(), HasSubstr("If=skipped|Env=skipped|Name=skipped"));
  EXPECT_EQ(result.seen(), "64");
  EXPECT_THAT(result.output, Not(HasSubstr("hashFiles took")));
}

TEST_F(Stopping, OnlyTheRunnersOwnWordMakesADiagnosisOfATimeout) {
  const auto claimed = run_job(R"(
    steps:
      - run: |
          echo "::error::The action 'warm-up' has timed out after 1 minutes."
          echo "::error::The operation was canceled."
          echo "KeyError: 'port'"; exit 1)");
  EXPECT_EQ(claimed.job()["digest"]["failure_lines"].items().at(0).to_string(), "KeyError: 'port'");
  const auto real = run_job(R"(
    steps:
      - timeout-minutes: 0.01
        run: |
          echo "KeyError: 'port'"; exec sleep 600)");
  EXPECT_EQ(real.job()["digest"]["rule"].to_string(), "runner:timeout");
}

TEST_F(Stopping, ATimeoutThatWasExcusedIsNotWhyACompositeActionFailed) {
  write("a/action.yml", R"(
    runs:
      using: composite
      steps:
        - {shell: bash, run: exec sleep 600, continue-on-error: true}
        - {shell: bash, run: 'echo "KeyError: port"; exit 1'})");
  const auto result =
      run_job("steps: [{uses: actions/checkout@v4}, {uses: ./a}]", {"--no-output-timeout", "5s"});
  EXPECT_EQ(result.job()["digest"]["failure_lines"].items().at(0).to_string(), "KeyError: port")
      << result.output;
}

}  // namespace
}  // namespace stoker::testing
