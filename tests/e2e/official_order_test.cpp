// What the official runner's source settles about the order and the reach of steps.
#include "tests/e2e/harness.hpp"

namespace stoker::testing {
namespace {

using AsOfficial = EndToEnd;

TEST_F(AsOfficial, ACompositesPostStageIsAStepOfItsOwn) {
  REQUIRE_TOOL("node");
  write("js/action.yml", R"(
    inputs: {tag: {}}
    runs: {using: node20, main: main.js, post: post.js, post-if: "vars.NONE == ''"})");
  write("js/main.js", "");
  write("js/post.js", R"(
    console.log('>', process.env.INPUT_TAG, process.env.AROUND);
    process.exitCode = process.env.INPUT_TAG.startsWith('bad') ? 1 : 0;)");
  write("wrap/action.yml", R"(
    inputs: {tag: {}}
    runs:
      using: composite
      steps:
        - {id: own, if: "!vars.NONE && !needs.none", shell: bash, run: echo v=kept >> "$GITHUB_OUTPUT"}
        - {uses: ./js, with: {tag: '${{ inputs.tag }}-${{ steps.own.outputs.v }}'}})");
  const auto result = run_job(R"(
    outputs: {action: '${{ github.action }}'}
    steps:
      - uses: actions/checkout@v4
      - {uses: ./wrap, with: {tag: '${{ env.LATE }}'}, env: {AROUND: '${{ job.status }}'}}
      - {uses: ./wrap, with: {tag: bad}, continue-on-error: true}
      - run: echo LATE=late >> "$GITHUB_ENV")");
  EXPECT_EQ(result.seen(), "bad-kept undefined|late-kept success") << result.output;
  EXPECT_EQ(result.conclusion(), "success");
  EXPECT_EQ(result.job()["outputs"]["action"].to_string(), "__actions_checkout");
}

TEST_F(AsOfficial, APostStageReadsItsActionAgain) {
  NOT_ON_WINDOWS("coreutils");
  const auto result = run_job(R"(
    steps:
      - run: |
          mkdir leaf wrap
          echo 'runs: {using: composite, steps: []}' > leaf/action.yml
          echo 'runs: {using: composite, steps: [{uses: ./leaf}]}' > wrap/action.yml
      - uses: ./leaf
      - uses: ./wrap
      - {name: tidy, run: rm -r leaf wrap})");
  EXPECT_THAT(result.steps(), HasSubstr("tidy=success|Post Run ./wrap=failure|Complete job"));
  EXPECT_THAT(result.errors(), HasSubstr("Can't find 'action.yml'"));
}

TEST_F(AsOfficial, AJobsDefaultsReplaceTheWorkflowsAndADebugSwitchIsReadable) {
  write("ci.yml", R"(
    on: push
    defaults: {run: {working-directory: nowhere}}
    jobs:
      t:
        runs-on: x
        defaults: {run: {shell: bash}}
        steps: [{run: 'echo "> ${{ runner.debug }} ${{ secrets.ACTIONS_STEP_DEBUG }}"'}])");
  EXPECT_EQ(run({"--secret", "ACTIONS_STEP_DEBUG=true"}).seen(), "1 true");
}

TEST_F(AsOfficial, ControlStepsSeeOnlyTheBackgroundStepsThatBegan) {
  const auto result = run_job(R"(
    outputs: {action: '${{ github.action }}'}
    steps:
      - {id: a, background: true, run: echo WHO=a >> "$GITHUB_ENV"}
      - {id: b, background: true, run: echo WHO=b >> "$GITHUB_ENV"}
      - {id: never, background: true, if: 'false', run: exit 1}
      - {id: idle, background: true, run: exec sleep 600}
      - wait: [b, never, a]
      - run: echo "> $WHO [${{ steps.never.outcome }}]"
      - cancel: idle
      - {id: again, wait: [b, idle]}
      - run: echo "> $WHO ${{ steps.again.outcome }} ${{ job.status }}"
      - {id: bad, background: true, run: exit 4}
      - {wait: bad, continue-on-error: true}
      - {id: last, run: 'echo "> not reached"'}
      - wait-all:)");
  EXPECT_EQ(result.seen(), "a []|b cancelled success") << result.output;
  EXPECT_EQ(result.errors(), "Process completed with exit code 4.");
  EXPECT_EQ(result.job()["outputs"]["action"].to_string(), "last");
}

}  // namespace
}  // namespace stoker::testing
