// Where GitHub's own parser, in actions/runner's source, is the reference.
#include <gmock/gmock.h>

#include "agent/workflow/action.hpp"
#include "agent/workflow/planner.hpp"
#include "tests/support/results.hpp"
#include "tests/workflow/submissions.hpp"

namespace stoker::workflow {
namespace {

using ::testing::HasSubstr;
using Refusals = std::vector<std::pair<std::string, std::string>>;

// The names of the jobs that would run if all succeeded, or else the error.
std::string rehearsal_of(const Submission& submission) {
  const auto planner = Planner::create(submission, "Linux");
  if (!planner) return planner.error().one_line();
  Strings names;
  for (const auto& expected : planner->rehearse()) {
    if (!expected.job.verdict) names.push_back(expected.job.instance.name);
  }
  return join(names, "; ");
}

std::string rows_of(std::string_view matrix, std::string_view name = "t") {
  return rehearsal_of(
      submission_of(concat("t: {RUN, name: \"", name, "\", strategy: {matrix: ", matrix, "}}")));
}

std::string numbers_up_to(int last) {
  Strings numbers;
  for (int number = 1; number <= last; ++number) numbers.push_back(concat(number));
  return concat("[", join(numbers, ","), "]");
}

Submission calling(std::string_view jobs, std::string_view trigger,
                   std::string_view called_jobs = "{inner: {RUN}}") {
  auto submission = submission_of(jobs);
  submission.files.push_back(
      file_of("./called.yml", concat("on: {workflow_call: ", trigger, "}\njobs: ", called_jobs)));
  return submission;
}

Submission on_gitea(Submission submission) {
  for (auto& file : submission.files) file.dialect = Dialect::gitea;
  return submission;
}

// The jobs that are due once those have ended.
Changes changes_after(const Submission& submission, const decltype(Progress::jobs)& ended) {
  return Planner::create(submission, "Linux").value().advance({ended});
}

TEST(GitHubsMatrix, ComparesOnlyTheValuesThatAPatternGives) {
  EXPECT_EQ(rows_of("{v: [[x, y], [y, x], [x]], exclude: [{v: [x]}]}"), "t (y, x)");
  EXPECT_EQ(rows_of("{v: [{a: 1, b: 2}, {a: 2}, 3], exclude: [{v: {a: '1'}}]}"), "t (2); t (3)");
  EXPECT_EQ(rows_of("{v: [[1], 2], include: [{v: {}, w: z}]}", "${{ matrix.w }}"), "z; z");
}

TEST(GitHubsMatrix, NamesAndOrdersItsRows) {
  EXPECT_EQ(rows_of("{a: [1, 2], b: [x, y], include: [{more: m, a: 3}]}"),
            "t (1, x); t (1, y); t (2, x); t (2, y); t (3, m)");
  EXPECT_EQ(rows_of(concat("{a: [", std::string(200, 'x'), "]}")),
            concat("t (", std::string(94, 'x'), "..."));
  EXPECT_EQ(rows_of("{a: [1], exclude: [{a: 1}]}", "${{ toJSON(matrix) }}"), "null");
}

TEST(GitHubsMatrix, RefusesWhatIsEmptyOrTooLarge) {
  const auto many = numbers_up_to(250);
  for (const auto& [matrix, wanted] : Refusals{
           {"{a: [1], include: [{}]}", "none empty"},
           {"{a: [1], exclude: [{}]}", "none empty"},
           {"{include: []}", "has no jobs"},
           {"{a: [], b: '${{ github.event.b }}'}", "no values for \"a\""},
           {concat("{a: &n ", many, ", b: *n, c: *n, d: *n, exclude: [{a: 1}]}"), "than 256"},
           {concat("{a: &n ", many, ", b: *n, exclude: [", join(Strings(100, "{a: 0}"), ","), "]}"),
            "too much to exclude"},
           {concat("{a: ", many, ", b: [", std::string(50'000, 'x'), "]}"), "10 MiB"}})
    EXPECT_THAT(rows_of(matrix), HasSubstr(wanted));
}

TEST(RunLimit, CountsWrittenMatricesAndCallsBeforeAnythingRuns) {
  const auto strategy = concat("strategy: {matrix: {n: ", numbers_up_to(101), "}}");
  std::string jobs = "first: {RUN}\n";
  for (int i = 0; i < 100; ++i) jobs += concat("j", i, ": {needs: first, RUN, ", strategy, "}\n");
  EXPECT_THAT(rehearsal_of(submission_of(jobs)),
              HasSubstr("ci.yml:103:3: the run has more than 10000 jobs"));
  EXPECT_THAT(rehearsal_of(calling(concat("c: {uses: ./called.yml, ", strategy, "}"), "",
                                   concat("{inner: {RUN, ", strategy, "}}"))),
              HasSubstr("the run has more than 10000 jobs"));
}

TEST(RunLimit, FailsTheJobWhoseComputedMatrixWouldPassIt) {
  std::string jobs = "a: {RUN}\n";
  for (int i = 0; i < 40; ++i) {
    jobs += concat("j", i, ": {needs: a, RUN, strategy: {max-parallel: 1, matrix: ",
                   "{n: '${{ fromJSON(needs.a.outputs.n) }}'}}}\n");
  }
  const auto changes =
      changes_after(submission_of(jobs),
                    {{"a", JobResult{Conclusion::success, "", {{"n", numbers_up_to(256)}}}}});
  ASSERT_EQ(changes.jobs.size(), 40U);
  EXPECT_FALSE(changes.jobs[38].verdict);
  EXPECT_THAT(changes.jobs[39].verdict.value_or(JobResult()).reason,
              HasSubstr("the run has more than 10000 jobs"));
}

TEST(JobCondition, AloneSeesIndirectNeedsAndMayNameJobs) {
  for (const auto& [condition, holds] : std::vector<std::pair<std::string, bool>>{
           {"always() && contains(needs.*.result, 'failure')", true},
           {"always() && needs.build.result == 'failure'", true},
           {"always() && needs.other", false},
           {"success('report')", true},
           {"success('report', 'build')", false},
           {"failure('report')", false},
           {"failure('report', 'build')", true}}) {
    const auto changes =
        changes_after(submission_of(concat(
                          "build: {RUN}\nother: {RUN}\nreport: {needs: build, if: always(), RUN}\n",
                          "gate: {needs: report, if: \"", condition, "\", RUN}")),
                      {{"build", kFailure}, {"other", kSuccess}, {"report", kSuccess}});
    const auto& gate = changes.jobs.at(0);
    EXPECT_EQ(!gate.verdict, holds) << condition;
    if (!holds) continue;
    EXPECT_EQ(gate.instance.contexts["needs"].members().keys(), Strings{"report"});
  }
}

TEST(GitHubsRefusals, OfWhatIsWritten) {
  for (const auto& [keys, wanted] :
       Refusals{{"permissions: {issue: read}", "Did you mean \"issues\"?"},
                {"permissions: {id-token: read}", "\"id-token\" cannot be \"read\""},
                {"container: {image: i, entrypoint: e}", "unknown key \"entrypoint\""},
                {"container: 'docker://'", "image is empty"},
                {"services: {db: {image: ''}}", "image is empty"},
                {"container: {image: i, ports: ['']}", "\"ports\" has an empty value"},
                {"defaults: {run: {working-directory: ''}}", "has an empty value"},
                {"snapshot: {version: 1.*}", "lacks the key \"image-name\""},
                {"timeout-minutes: \"${{ '5' }}\"", "needs a number"},
                {concat("concurrency: ", std::string(401, 'g')), "more than 400 characters"}})
    EXPECT_THAT(rehearsal_of(submission_of(concat("t: {RUN, ", keys, "}"))), HasSubstr(wanted));
  EXPECT_THAT(rehearsal_of(submission_of(concat(std::string(100, 'j'), ": {RUN}"))),
              HasSubstr("is not a valid id"));
  EXPECT_THAT(rehearsal_of(submission_of("t: {RUN}", "name: On ${{ github.ref }}")),
              HasSubstr("an expression is not allowed in \"name\""));
  EXPECT_THAT(rehearsal_of(submission_of("t: {runs-on: x, steps: [{run: x, if: success('a')}]}")),
              HasSubstr("Too many parameters"));
  EXPECT_EQ(rehearsal_of(submission_of("t: {RUN, container: ''}", "name: ${{ 'plain' }}")), "t");
}

TEST(GitHubsRefusals, OfWhatIsComputedDoNotHoldOnGitea) {
  for (const auto& [keys, wanted] : Refusals{
           {"continue-on-error: '${{ matrix.missing }}'", "needs true or false here"},
           {"timeout-minutes: '${{ vars.MISSING }}'", "needs a number here"},
           {"strategy: {fail-fast: '${{ github.repository }}'}", "\"fail-fast\" needs true or"},
           {"strategy: \"${{ fromJSON('{fast: 1}') }}\"", "unknown key \"fast\""},
           {"concurrency: '${{ github.head_ref }}'", "group is empty"}}) {
    const auto submission = submission_of(concat("t: {RUN, ", keys, "}"));
    EXPECT_THAT(rehearsal_of(submission), HasSubstr(wanted));
    EXPECT_EQ(rehearsal_of(on_gitea(submission)), "t");
  }
  EXPECT_THAT(rehearsal_of(submission_of("t: {runs-on: '${{ matrix.os }}', steps: [{run: x}]}")),
              HasSubstr("\"runs-on\" has an empty value"));
}

TEST(GitHubsRefusals, OfACallsInputs) {
  const auto with = [](std::string_view given, std::string_view declared) {
    return calling(concat("c: {uses: ./called.yml, with: {", given, "}}"),
                   concat("{inputs: {v: {", declared, "}}}"));
  };
  for (const auto& [submission, wanted] : std::vector<std::pair<Submission, std::string>>{
           {with("v: 'true'", "type: boolean"), "must be a boolean, but is a string"},
           {with("v: '${{ toJSON(1) }}'", "type: number"), "must be a number, but is a string"},
           {with("", "type: boolean, default: 'false'"), "must be a boolean"},
           {with("", "type: string, required: true, default: d"), "requires the input"}}) {
    EXPECT_THAT(rehearsal_of(submission), HasSubstr(wanted));
    EXPECT_EQ(rehearsal_of(on_gitea(submission)), "c / inner");
  }
  EXPECT_EQ(rehearsal_of(with("v: 7", "type: string")), "c / inner");
}

TEST(GitHubsRefusals, OfAnInputsDefaultComeOnlyWithACall) {
  const std::string trigger = "{inputs: {v: {type: boolean, default: 'false'}}}";
  auto pushed = submission_of("");
  pushed.files = {
      file_of("ci.yml", concat("on: {push: {}, workflow_call: ", trigger, "}\njobs: {t: {RUN}}"))};
  EXPECT_EQ(rehearsal_of(pushed), "t");
  const auto refusal = rehearsal_of(calling("c: {uses: ./called.yml, with: {v: true}}", trigger));
  EXPECT_THAT(refusal, HasSubstr("called.yml:1:"));
  EXPECT_THAT(refusal, HasSubstr("must be a boolean"));
}

TEST(GitHubsRefusals, OfACallThatLacksPermissionsAtAnyDepth) {
  const auto granting = [](std::string_view permissions) {
    auto submission = calling(concat("c: {uses: ./between.yml, permissions: ", permissions, "}"),
                              "", "{inner: {RUN, permissions: {issues: write}}}");
    submission.files.push_back(
        file_of("./between.yml", "on: workflow_call\njobs: {b: {uses: ./called.yml}}"));
    return rehearsal_of(submission);
  };
  EXPECT_THAT(granting("read-all"),
              HasSubstr(R"(asks for "issues: write", but this job has only "issues: read")"));
  EXPECT_THAT(granting("{}"), HasSubstr("issues: none"));
  EXPECT_EQ(granting("{issues: write}"), "c / b / inner");
  EXPECT_EQ(granting("write-all"), "c / b / inner");
}

TEST(GitHubsRefusals, OfActionFilesDoNotHoldOnGitea) {
  const std::string runs = "\nruns: {using: node20, main: m}";
  for (const auto& text :
       {"description: Give ${{ github.token }}" + runs, "branding: {icon: '${{ a }}'}" + runs,
        "name: [a]" + runs, "outputs:" + runs, "inputs: {a: }" + runs,
        "inputs: {a: {deprecationMessage: true}}" + runs,
        std::string("runs: {using: node20, main: m, pre: p, pre-if: '${{ always() }}'}"),
        std::string("runs: {using: docker, image: Dockerfile, args: '${{ inputs.a }}'}")}) {
    EXPECT_FALSE(read_action(text, "action.yml")) << text;
    EXPECT_TRUE(read_action(text, "action.yml", Dialect::gitea)) << text;
  }
}

TEST(ActionConditions, WithoutBracesMayNameMore) {
  const auto composite = [](std::string_view condition) {
    return read_action(
        concat("runs: {using: composite, steps: [{run: x, shell: sh, if: '", condition, "'}]}"),
        "a");
  };
  EXPECT_TRUE(composite("vars.A && needs.b"));
  EXPECT_FALSE(composite("${{ vars.A }}"));
  EXPECT_FALSE(composite("secrets.A"));
  EXPECT_TRUE(read_action("runs: {using: node20, main: m, post: p, post-if: secrets.A}", "a"));
}

}  // namespace
}  // namespace stoker::workflow
