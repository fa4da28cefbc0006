#include <gmock/gmock.h>

#include "agent/workflow/action.hpp"
#include "agent/workflow/workflow.hpp"

namespace stoker::workflow {
namespace {

using ::testing::HasSubstr;
using Cases = std::vector<std::pair<std::string, std::string>>;

// The job's own lines start at line 5.
std::string job_with(std::string_view lines) {
  return concat("on: push\njobs:\n  a:\n    runs-on: x\n", lines);
}
// The steps start at line 6.
std::string steps(std::string_view lines) {
  return job_with(concat("    steps:\n", lines));
}

void expect_refusals(const Cases& cases) {
  for (const auto& [text, wanted] : cases) {
    const auto workflow = read_workflow(text, "ci.yml");
    ASSERT_FALSE(workflow) << text;
    EXPECT_THAT(workflow.error().one_line(), HasSubstr(wanted));
    EXPECT_NE(workflow.error().advice, "") << text;
  }
}

TEST(WorkflowReader, RefusesAWrongShapeWithItsPlace) {
  expect_refusals({
      {"", "ci.yml:1:1: the file needs a mapping here, but has nothing"},
      {"jobs: {}", "ci.yml:1:1: the file lacks the key \"on\""},
      {"on: psuh\njobs: {}", R"(ci.yml:1:5: "on" cannot be "psuh". Did you mean "push"?)"},
      {"on: push\njobs: {}", "ci.yml:2:7: the workflow has no jobs"},
      {job_with("    stpes: []"),
       R"(ci.yml:5:5: unknown key "stpes" in "a". Did you mean "steps"?)"},
      {job_with("    steps: []"), "ci.yml:3:3: the job \"a\" has no steps"},
      {job_with("    uses: ./b.yml"), R"(ci.yml:4:5: a job with "uses" cannot have "runs-on")"},
      {job_with("    timeout-minutes: soon"),
       R"(ci.yml:5:22: "timeout-minutes" needs a number here)"},
      {job_with("    env: {A: 1, a: 2}"), "ci.yml:5:17: \"a\" is given twice"},
      {steps("    - name: idle"), "ci.yml:6:7: the step has nothing to do"},
      {steps("    - {run: x, uses: a/b@v1}"),
       R"(ci.yml:6:8: a step with "uses" cannot also have "run")"},
      {steps("    - uses: actions/checkout"), "ci.yml:6:13: \"actions/checkout\" is not something"},
      {steps("    - {id: 1st, run: x}"), "ci.yml:6:12: \"1st\" is not a valid id"},
      {steps("    - {id: s, run: x}\n    - {id: S, run: y}"), "ci.yml:7:12: two steps have the id"},
  });
}

TEST(WorkflowReader, ChecksEachExpressionAgainstItsPlace) {
  expect_refusals({
      {steps("    - run: |\n        true\n        echo ${{ secret.A }}"),
       "ci.yml:8:14: Unrecognized named-value: 'secret'"},
      {steps("    - run: echo ${{ 1"), "ci.yml:6:17: The expression is not closed"},
      {steps("    - run: echo ${{ }}"), "ci.yml:6:17: An expression was expected"},
      {steps("    - run: echo ${{ always() }}"), "Unrecognized function: 'always'"},
      {steps("    - {run: x, if: secrets.A}"), "ci.yml:6:20: Unrecognized named-value: 'secrets'"},
      {steps("    - uses: ${{ env.A }}"), "ci.yml:6:13: an expression is not allowed in \"uses\""},
      {job_with("    env:\n      A: ${{ steps.a }}"),
       "ci.yml:6:10: Unrecognized named-value: 'steps'"},
  });
}

TEST(WorkflowReader, RefusesNeedsThatCannotBeMet) {
  const auto job = [](std::string_view id, std::string_view needs) {
    return concat("  ", id, ": {runs-on: x, needs: [", needs, "], steps: [{run: x}]}\n");
  };
  expect_refusals({
      {concat("on: push\njobs:\n", job("build", ""), job("b", "biuld")), "Did you mean \"build\"?"},
      {concat("on: push\njobs:\n", job("a", "b"), job("b", "a")),
       "a cycle in \"needs\" holds up these jobs: a, b"},
  });
}

TEST(WorkflowReader, MakesUpTheIdsThatGitHubDoes) {
  const auto workflow = read_workflow(steps("    - run: a\n    - run: b\n    - uses: ./x\n    - "
                                            "uses: o/r/p@v1\n    - {id: own, run: c}"),
                                      "ci.yml");
  ASSERT_TRUE(workflow);
  Strings ids;
  for (const auto& step : workflow->jobs.at(0).steps) ids.push_back(step.id);
  EXPECT_EQ(ids, (Strings{"__run", "__run_2", "__self", "__o_r", "own"}));
}

TEST(ActionReader, IgnoresWhatOnlyDescribesOnGitea) {
  const auto action = read_action(
      "name: ${{ x\nbranding: {icon: a}\ninputs:\n  n: {description: '${{ secrets.A }}', default: "
      "1.50}\n  bare:\n"
      "runs: {using: node16, main: m.js, post: p.js}",
      "action.yml", Dialect::gitea);
  ASSERT_TRUE(action) << action.error().one_line();
  EXPECT_EQ(action->inputs.keys(), (Strings{"n", "bare"}));
  EXPECT_EQ(action->inputs.get("n").default_value.text(), "1.5");
  EXPECT_EQ(action->post_condition.value.to_string(), "always()");
}

TEST(ActionReader, RefusesWhatCannotRun) {
  const Cases cases{{"name: x", "lacks the key \"runs\""},
                    {"runs: {using: deno, main: m}", R"("using" cannot be "deno")"},
                    {"runs: {using: node20}", "lacks the key \"main\""},
                    {"runs: {using: node20, main: m, steps: []}", "cannot have \"steps\""},
                    {"runs: {using: composite, steps: [{run: x}]}", "lacks the key \"shell\""},
                    {"runs: {using: composite, steps: [{run: x, shell: sh, timeout-minutes: 1}]}",
                     "unknown key \"timeout-minutes\""},
                    {"runs: {using: composite, steps: [{run: '${{ vars.A }}', shell: sh}]}",
                     "Unrecognized named-value: 'vars'"}};
  for (const auto& [text, wanted] : cases) {
    const auto action = read_action(text, "action.yml");
    ASSERT_FALSE(action) << text;
    EXPECT_THAT(action.error().one_line(), HasSubstr(wanted));
  }
}

}  // namespace
}  // namespace stoker::workflow
