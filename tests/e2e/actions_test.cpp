#include "tests/e2e/harness.hpp"

namespace stoker::testing {
namespace {

class Actions : public EndToEnd {
 protected:
  // The project is no git repository, so the checkout copies it.
  [[nodiscard]] RunResult run_steps(std::string_view steps) const {
    return run_job("steps:\n- uses: actions/checkout@v4\n" + unindent(steps));
  }

  void write_node_action() const {
    write("js/action.yml", R"(
      inputs: {tag: {default: '${{ github.job }}'}, two words: {default: 1}}
      runs: {using: node20, main: main.js, post: post.js, post-if: "inputs.quiet != 'yes'"})");
    write("js/main.js", R"(
      const env = process.env;
      console.log('> main', env.INPUT_TAG, env.INPUT_TWO_WORDS, env.STATE_saved);
      require('fs').appendFileSync(env.GITHUB_STATE, `saved=${env.INPUT_TAG}\n`);
      console.log('::set-output name=out::' + env.INPUT_TAG);)");
    write("js/post.js", "console.log('> post', process.env.STATE_saved, process.env.LATE)");
  }
};

TEST_F(Actions, ACompositeHasItsOwnInputsStepsAndStatus) {
  write("outer/action.yml", R"(
    inputs: {word: {}, other: {default: fallback}}
    outputs: {made: {value: '${{ steps.same.outputs.v }}'}}
    runs:
      using: composite
      steps:
        - id: same
          shell: bash
          run: |
            echo "> ${{ inputs.word }} ${{ inputs.other }} [${{ steps.same.outputs.v }}] $AROUND ${GITHUB_ACTION_PATH##*[/\\]}"
            echo v=inner >> "$GITHUB_OUTPUT"; echo SHARED=yes >> "$GITHUB_ENV"; exit 1
        - {shell: bash, run: 'echo "> not reached"'}
        - {if: failure(), shell: bash, run: 'echo "> handler, job ${{ job.status }}"'})");
  const auto result = run_steps(R"(
    - {id: same, run: echo v=outer >> "$GITHUB_OUTPUT"}
    - {id: call, uses: ./outer, with: {word: hi, extra: 1}, env: {AROUND: around}, continue-on-error: true}
    - run: echo "> ${{ steps.call.outcome }} ${{ steps.call.outputs.made }} ${{ steps.same.outputs.v }} $SHARED ${AROUND-unset}")");
  EXPECT_EQ(result.seen(),
            "hi fallback [] around outer|handler, job success|failure inner outer yes unset");
  EXPECT_EQ(result.lines_after("##[warning]"),
            "Unexpected input(s) 'extra', valid inputs are ['word', 'other']");
}

TEST_F(Actions, PostStagesRunLastFirstEvenFromInsideAComposite) {
  REQUIRE_TOOL("node");
  write_node_action();
  write("pair/action.yml", R"(
    inputs: {quiet: {}}
    runs: {using: composite, steps: [{uses: ./js, with: {tag: b}}, {uses: ./js, with: {tag: c}}]})");
  const auto result = run_steps(R"(
    - {id: first, uses: ./js}
    - uses: ./pair
    - {uses: ./pair, with: {quiet: 'yes'}}
    - run: echo "LATE=${{ steps.first.outputs.out }}" >> "$GITHUB_ENV"; exit 1
    - uses: ./js)");
  EXPECT_EQ(result.lines_after("> main "),
            "t 1 undefined|b 1 undefined|c 1 undefined|b 1 undefined|c 1 undefined");
  EXPECT_EQ(result.lines_after("> post "), "c t|b t|t t");
  Strings numbers;
  for (const auto& step : result.job()["steps"].items())
    numbers.push_back(step["number"].to_string());
  EXPECT_EQ(join(numbers, " "), "1 2 3 4 5 6 7 11 12 13 14 15");
  EXPECT_THAT(result.steps(),
              HasSubstr("Post Run ./pair=success|Post Run ./pair=success|Post Run ./js=success"));
}

TEST_F(Actions, VariablesThatDifferOnlyInCaseStayApartInNestedComposites) {
  NOT_ON_WINDOWS("names that differ in case");
  const auto result = run_job(R"(
    steps:
      - run: |
          mkdir inner outer
          echo 'runs: {using: composite, steps: [{shell: bash, run: echo ">" $a_b $A_B}]}' > inner/action.yml
          echo 'runs: {using: composite, steps: [{uses: ./inner, env: {A_B: upper}}]}' > outer/action.yml
      - {uses: ./outer, env: {a_b: lower}})");
  EXPECT_EQ(result.seen(), "lower upper") << result.output;
}

TEST_F(Actions, ATimeoutCoversTheStepsInsideAComposite) {
  write("slow/action.yml", R"(
    runs: {using: composite, steps: [{shell: sh, run: exec sleep 600}, {if: always(), shell: sh, run: exec sleep 600}]})");
  const auto result = run_steps("- {name: slow, uses: ./slow, timeout-minutes: 0.01}");
  EXPECT_EQ(result.errors(), "The action has timed out.|The action has timed out.");
  EXPECT_EQ(result.conclusion(), "failure");
}

TEST_F(Actions, CancellingACompositeRunsItsAlwaysSteps) {
  write("slow/action.yml", R"~(
    runs:
      using: composite
      steps:
        - {shell: sh, run: 'echo "ready $((1 + 1))"; exec sleep 600'}
        - {shell: sh, run: 'echo "> not reached"'}
        - {if: always(), shell: sh, run: 'echo "> tidy"'})~");
  write_job("steps: [{uses: actions/checkout@v4}, {uses: ./slow}]");
  auto program = start_run();
  ASSERT_TRUE(program.wait_for("ready 2"));
  send_signal("INT", program);
  const auto result = finish_run(program);
  EXPECT_EQ(result.seen(), "tidy");
  EXPECT_THAT(result.steps(), HasSubstr("Run ./slow=cancelled"));
}

TEST_F(Actions, AnActionThatCannotBeUsedFailsOnlyItsStep) {
  write("self/action.yml", "runs: {using: composite, steps: [{uses: ./self}]}");
  write("typo/action.yml", "runs:\n  using: node20\n  mian: x.js");
  const auto result = run_steps(R"(
    - {uses: ./self, continue-on-error: true}
    - {uses: ./typo, continue-on-error: true}
    - {uses: ./absent, continue-on-error: true})");
  EXPECT_EQ(result.conclusion(), "success");
  EXPECT_THAT(result.errors(), HasSubstr("Composite action depth exceeded max depth 9|"));
  EXPECT_THAT(
      result.errors(),
      HasSubstr(R"(typo/action.yml:3:3: unknown key "mian" in "runs". Did you mean "main"?)"));
  EXPECT_THAT(result.errors(), HasSubstr("Did you forget to run actions/checkout"));
}

TEST_F(Actions, AContainerNeedsAnEngineUnlessItsImageIsEmpty) {
  EXPECT_EQ(run_job("container: {image: ''}\nsteps: [{run: 'true'}]").conclusion(), "success");
  environment_.set("PATH", library_path());
  EXPECT_THAT(run_job("container: debian\nsteps: [{run: 'true'}]").errors(),
              HasSubstr(on_windows() ? "Docker actions need Linux"
                                     : "docker is not on PATH; podman is not on PATH"));
}

TEST_F(Actions, ABadEnvInsideACompositeFailsItsStepAndOutputsSeeTheCallersEnv) {
  write("act/action.yml", R"(
    outputs: {seen: {value: '[${{ env.INNER }}]'}}
    runs:
      using: composite
      steps:
        - {shell: sh, env: {A: "${{ fromJSON('x') }}"}, run: 'echo INNER=set >> "$GITHUB_ENV"'}
        - {if: failure(), shell: sh, run: 'echo "> $INNER"'})");
  const auto result = run_steps(R"(
    - {id: call, uses: ./act, continue-on-error: '${{ !steps.call.outcome }}'}
    - run: echo "> ${{ steps.call.outcome }} ${{ steps.call.outputs.seen }}")");
  EXPECT_EQ(result.seen(), "set|failure []");
}

}  // namespace
}  // namespace stoker::testing
