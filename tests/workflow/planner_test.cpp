#include "agent/workflow/planner.hpp"

#include <gmock/gmock.h>

#include "agent/job/encoding.hpp"
#include "tests/support/files.hpp"

namespace stoker::workflow {
namespace {

using ::testing::HasSubstr;

const JobResult kSuccess{.conclusion = Conclusion::success};
const JobResult kFailure{.conclusion = Conclusion::failure};

// "RUN" stands for the keys that every job needs.
WorkflowFile file_of(std::string reference, std::string_view text) {
  return {.reference = std::move(reference),
          .text = replace_all(testing::unindent(text), "RUN",
                              "runs-on: self-hosted, steps: [{run: x}]")};
}

Submission submission_of(std::string_view jobs) {
  auto file = file_of("ci.yml", jobs);
  file.text = concat("on: push\njobs:\n  ", replace_all(file.text, "\n", "\n  "));
  return {.files = {file}, .github = Object{{"event_name", "push"}}};
}

// Each due job by name, with its verdict if it has one, and the run's conclusion last.
std::string plan_of(const Submission& submission, const Progress& progress = {}) {
  const auto planner = Planner::create(submission, "Linux");
  if (!planner) return planner.error().one_line();
  const auto plan = planner->plan(progress);
  Strings parts;
  for (const auto& job : plan.jobs) {
    const auto known = progress.find(job.key);
    if (known != progress.end() && known->second) continue;
    parts.push_back(job.verdict ? concat(job.instance.name, ":", name_of(job.verdict->conclusion))
                                : job.instance.name);
  }
  if (plan.conclusion) parts.push_back(concat("=", name_of(*plan.conclusion)));
  return join(parts, "; ");
}

TEST(Planner, AJobWaitsForItsNeedsAndSeesTheirWholeLineage) {
  const auto submission = submission_of(R"(
    c: {needs: b, if: failure(), RUN}
    a: {RUN}
    b: {needs: a, RUN}
    d: {needs: b, if: "always() && needs.b.result == 'skipped'", RUN})");
  EXPECT_EQ(plan_of(submission), "a");
  EXPECT_EQ(plan_of(submission, {{"a", kFailure}}), "b:skipped; d; c");
  EXPECT_EQ(plan_of(submission, {{"a", kSuccess}, {"b", kSuccess}}),
            "d:skipped; c:skipped; =success");
}

TEST(Planner, ExpandsAMatrixWithExcludeAndInclude) {
  auto submission = submission_of(R"(
    t: {RUN, strategy: {matrix: {os: [a, b], py: [1, 2], exclude: [{os: b, py: 1}], include: [{os: a, gpu: x}, {os: c}]}}}
    u: {RUN, name: 'u-${{ matrix.n.v }}', strategy: {matrix: {n: [{v: 7}]}}})");
  EXPECT_EQ(plan_of(submission), "t (a, 1); t (a, 2); t (b, 2); t (c); u-7");
  const auto planner = Planner::create(submission, "Linux");
  EXPECT_EQ(planner->plan({}).jobs.at(1).instance.contexts["matrix"]["gpu"].to_string(), "x");

  submission.only_job = "t";
  submission.only_matrix = {{"os", "a"}};
  EXPECT_EQ(plan_of(submission), "t (a, 1); t (a, 2)");
}

TEST(Planner, KeepsToMaxParallelAndFailsFast) {
  const auto submission =
      submission_of("t: {RUN, strategy: {max-parallel: 2, matrix: {n: [1, 2, 3]}}}");
  EXPECT_EQ(plan_of(submission), "t (1); t (2)");
  EXPECT_EQ(plan_of(submission, {{"t#0", std::nullopt}, {"t#1", kSuccess}}), "t (1); t (3)");
  EXPECT_EQ(plan_of(submission, {{"t#0", std::nullopt}, {"t#1", kFailure}}),
            "t (1):cancelled; t (3):cancelled");

  const auto tolerant =
      submission_of("t: {RUN, continue-on-error: true, strategy: {matrix: {n: [1, 2]}}}");
  EXPECT_EQ(plan_of(tolerant, {{"t#0", kFailure}}), "t (2)");
}

TEST(Planner, AComputedMatrixThatIsWrongFailsOnlyItsJob) {
  const auto submission = submission_of(R"(
    a: {RUN}
    b: {needs: a, RUN, strategy: {matrix: '${{ fromJSON(needs.a.outputs.m) }}'}})");
  const auto after = [&](const char* matrix) {
    return plan_of(submission, {{"a", JobResult{Conclusion::success, "", {{"m", matrix}}}}});
  };
  EXPECT_EQ(after(R"({"include": [{"v": 1}, {"v": 2}]})"), "b (1); b (2)");
  EXPECT_EQ(after(R"({"v": []})"), "b:failure; =failure");
}

TEST(Planner, RefusesAMatrixOfMoreThan256Jobs) {
  const std::string seven = "[1, 2, 3, 4, 5, 6, 7]";
  EXPECT_THAT(plan_of(submission_of(concat("t: {RUN, strategy: {matrix: {a: ", seven,
                                           ", b: ", seven, ", c: ", seven, "}}}"))),
              HasSubstr("ci.yml:3:67: the matrix has more than 256 jobs"));
}

TEST(Planner, SkipsAJobForAnotherSystem) {
  EXPECT_EQ(
      plan_of(submission_of("t: {runs-on: [self-hosted, windows.4xlarge], steps: [{run: x}]}")),
      "t:skipped; =skipped");
}

Submission with_callee(std::string_view jobs) {
  auto submission = submission_of(jobs);
  submission.secrets = {{"A", "secret-a"}, {"B", "secret-b"}};
  submission.files.push_back(file_of("./callee.yml", R"(
    on:
      workflow_call:
        inputs: {count: {type: number, required: true}, fast: {type: boolean}}
        secrets: {KEY: }
        outputs: {result: {value: '${{ jobs.inner.outputs.r }}!'}}
    jobs:
      inner: {RUN})"));
  return submission;
}

TEST(Planner, ACalledWorkflowGetsTypedInputsAndOnlyTheSecretsPassed) {
  const auto submission = with_callee(R"(
    call: {uses: ./callee.yml, with: {count: 2}, secrets: {KEY: '${{ secrets.A }}'}}
    next: {needs: call, name: '${{ needs.call.outputs.result }}', RUN})");
  const auto planner = Planner::create(submission, "Linux");
  ASSERT_TRUE(planner) << planner.error().one_line();
  // Through the worker's pipe and back.
  const auto job =
      decode_work_order(encode(WorkOrder{.job = planner->build(planner->plan({}).jobs.at(0))}))
          ->job;
  EXPECT_EQ(job.name, "call / inner");
  EXPECT_TRUE(job.contexts["inputs"]["count"].is(Value::Kind::number));
  EXPECT_EQ(job.contexts["inputs"]["fast"].to_string(), "false");
  EXPECT_EQ(job.secrets.keys(), Strings{"KEY"});
  EXPECT_EQ(job.masks, (Strings{"secret-a", "secret-b"}));
  EXPECT_EQ(
      plan_of(submission, {{"call/inner", JobResult{Conclusion::success, "", {{"r", "done"}}}}}),
      "done!");
}

TEST(Planner, RefusesAWrongCall) {
  EXPECT_THAT(plan_of(with_callee("c: {uses: ./callee.yml}")),
              HasSubstr("ci.yml:3:13: the workflow requires the input \"count\""));
  EXPECT_THAT(plan_of(with_callee("c: {uses: ./callee.yml, with: {cuont: 1}}")),
              HasSubstr("Did you mean \"count\"?"));
  EXPECT_THAT(plan_of(with_callee("c: {uses: ./callee.yml, with: {count: many}}")),
              HasSubstr("must be a number"));

  auto cyclic = submission_of("c: {uses: ./loop.yml}");
  cyclic.files.push_back(
      file_of("./loop.yml", "on: workflow_call\njobs: {again: {uses: ./loop.yml}}"));
  EXPECT_THAT(plan_of(cyclic), HasSubstr("loop.yml:2:22: workflows call each other in a cycle"));
}

}  // namespace
}  // namespace stoker::workflow
