#include "agent/workflow/planner.hpp"

#include <gmock/gmock.h>

#include "agent/job/encoding.hpp"
#include "tests/workflow/submissions.hpp"

namespace stoker::workflow {
namespace {

using ::testing::HasSubstr;

// Each due job by name, with its verdict if it has one, and the run's conclusion last.
std::string plan_of(const Submission& submission, const decltype(Progress::jobs)& jobs = {}) {
  auto planner = Planner::create(submission, "Linux");
  if (!planner) return planner.error().one_line();
  Progress progress{jobs};
  OrderedMap<std::string> parts;
  while (true) {
    const auto changes = planner->advance(progress);
    for (const auto& job : changes.jobs) {
      const auto& name = job.instance.name;
      parts.set(job.key, job.verdict ? concat(name, ":", name_of(job.verdict->conclusion)) : name);
    }
    record_unopposed(changes, progress);
    if (changes.conclusion) parts.set("", concat("=", name_of(*changes.conclusion)));
    if (changes.empty()) break;
  }
  Strings texts;
  for (const auto& [key, text] : parts) texts.push_back(text);
  return join(texts, "; ");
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
  auto planner = Planner::create(submission, "Linux");
  EXPECT_EQ(planner->advance({}).jobs.at(1).instance.contexts["matrix"]["gpu"].to_string(), "x");

  submission.choice = {.jobs = {{"t", ""}}, .rows = {"os=a"}};
  EXPECT_EQ(plan_of(submission), "t (a, 1); t (a, 2)");
}

TEST(Planner, KeepsToMaxParallelAndFailsFast) {
  const auto submission =
      submission_of("t: {RUN, strategy: {max-parallel: 2, matrix: {n: [1, 2, 3]}}}");
  EXPECT_EQ(plan_of(submission), "t (1); t (2)");
  EXPECT_EQ(plan_of(submission, {{"t#0", std::nullopt}, {"t#1", kSuccess}}), "t (1); t (3)");
  EXPECT_EQ(plan_of(submission, {{"t#0", std::nullopt}, {"t#1", kFailure}}),
            "t (1):cancelled; t (3):cancelled; =failure");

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

TEST(Planner, RefusesAWrittenMatrixThatIsWrongThoughItsJobComesLater) {
  const auto later = [](std::string_view matrix) {
    return plan_of(
        submission_of(concat("a: {RUN}\nb: {needs: a, RUN, strategy: {matrix: ", matrix, "}}")));
  };
  const std::string many = "a: &n [1, 2, 3, 4, 5, 6, 7], b: *n, c: *n";
  EXPECT_THAT(later("{os: []}"), HasSubstr("ci.yml:4:77: the matrix has no values for \"os\""));
  EXPECT_THAT(later(concat("{", many, "}")), HasSubstr("more than 256"));
  EXPECT_THAT(later(concat("{", many, ", d: '${{ needs.a.outputs.d }}'}")),
              HasSubstr("more than 256"));
  EXPECT_EQ(later(concat("{", many, ", exclude: '${{ needs.a.outputs.x }}'}")), "a");
}

TEST(Planner, AComputedMatrixOfMoreThan256JobsFailsItsJobWithItsPosition) {
  auto planner = Planner::create(submission_of(R"(
    a: {RUN}
    b: {needs: a, RUN, strategy: {matrix: {n: '${{ fromJSON(needs.a.outputs.n) }}'}}})"),
                                 "Linux");
  const auto numbers = concat("[", join(Strings(257, "1"), ","), "]");
  const auto changes =
      planner->advance({{{"a", JobResult{Conclusion::success, "", {{"n", numbers}}}}}});
  EXPECT_THAT(changes.jobs.at(0).verdict.value_or(JobResult()).reason,
              HasSubstr("ci.yml:4:77: the matrix has more than 256 jobs"));
}

TEST(Planner, NamesEachJobOfALargeMatrixOnce) {
  const std::string sixteen = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]";
  auto planner = Planner::create(
      submission_of(concat("t: {RUN, strategy: {matrix: {a: ", sixteen, ", b: ", sixteen, "}}}")),
      "Linux");
  Progress progress;
  const auto first = planner->advance(progress);
  ASSERT_EQ(first.jobs.size(), 256U);
  record_unopposed(first, progress);
  for (const auto& job : first.jobs) {
    const auto changes = planner->advance(progress);
    EXPECT_TRUE(changes.empty() && !changes.conclusion);
    EXPECT_EQ(planner->build(job.key)->name, job.instance.name);
    progress.jobs[job.key] = kSuccess;
  }
  EXPECT_EQ(planner->advance(progress).conclusion, Conclusion::success);
}

TEST(Planner, RefusesAConcurrencyGroupThatCouldNeverBeHad) {
  EXPECT_THAT(plan_of(submission_of("t: {RUN, concurrency: Deploy}", "concurrency: deploy")),
              HasSubstr("ci.yml:3:61: the concurrency group \"Deploy\" would wait for ever"));
  EXPECT_THAT(plan_of(submission_of(
                  "t: {RUN, concurrency: {group: g, queue: max, cancel-in-progress: true}}")),
              HasSubstr("cannot go with cancel-in-progress"));
  EXPECT_THAT(
      plan_of(submission_of(
          "t: {RUN}", "concurrency: {group: g, cancel-in-progress: '${{ github.repository }}'}")),
      HasSubstr("must be true or false, but is \"octo/app\""));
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
  auto planner = Planner::create(submission, "Linux");
  ASSERT_TRUE(planner) << planner.error().one_line();
  // Through the worker's pipe and back.
  const auto job =
      decode_work_order(
          encode(WorkOrder{.job = *planner->build(planner->advance({}).jobs.at(0).key)}))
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

TEST(Planner, ACallMayNameItsOwnRepositoryWithADollar) {
  EXPECT_EQ(plan_of(with_callee("c: {uses: $/callee.yml, with: {count: 1}}")), "c / inner");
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
