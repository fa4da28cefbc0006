#include "agent/workflow/choice.hpp"

#include <gmock/gmock.h>

#include "agent/job/step_names.hpp"
#include "agent/queue/local/submission_encoding.hpp"
#include "agent/workflow/planner.hpp"
#include "tests/workflow/submissions.hpp"

namespace stoker::workflow {
namespace {

std::string names_with(Submission submission, Choice choice) {
  submission.choice = std::move(choice);
  const auto planner = Planner::create(std::move(submission), "Linux");
  if (!planner) return planner.error().message;
  Strings names;
  for (const auto& expected : planner->rehearse()) names.push_back(expected.job.instance.name);
  return join(names, "; ");
}

TEST(Choice, RowsAreChosenByAValueAMemberOrWhatTheirNameShows) {
  const auto submission = submission_of(R"(
    t: {RUN, strategy: {matrix: {cc: [{name: gcc, v: 12}, {name: clang, v: 19}], py: [1, 2]}}}
    u: {RUN, strategy: {matrix: {n: [a], include: [{n: b, gpu: x}]}}})");
  const auto of_t = [&](Strings rows) {
    return names_with(submission, {{{"t", ""}}, std::move(rows)});
  };
  EXPECT_EQ(of_t({"cc.name=gcc", "py=2"}), "t (gcc, 12, 2)");
  EXPECT_EQ(of_t({"cc.name=gcc", "CC.name=clang", "py=1"}), "t (gcc, 12, 1); t (clang, 19, 1)");
  EXPECT_EQ(of_t({"cc=clang, 19", "py=1"}), "t (clang, 19, 1)");
  EXPECT_EQ(of_t({"t (gcc, 12, 1)", "clang, 19, 2"}), "t (gcc, 12, 1); t (clang, 19, 2)");
  EXPECT_EQ(names_with(submission, {{}, {"gpu=x", "cc.v=12", "py=1"}}), "t (gcc, 12, 1); u (b, x)");
}

TEST(Choice, ReachesIntoCallsAndBringsWhatIsNeededWhole) {
  auto submission = submission_of(R"(
    first: {RUN, strategy: {matrix: {n: [1, 2]}}}
    call: {needs: first, uses: ./inner.yml, strategy: {matrix: {os: [a, b]}}}
    far: {uses: far/away/x.yml@v1})");
  submission.files.push_back(file_of("./inner.yml", R"(
    on: workflow_call
    jobs:
      x: {RUN}
      y: {needs: x, RUN, strategy: {matrix: {k: [1, 2]}}}
      z: {uses: far/away/y.yml@v1})"));
  EXPECT_EQ(names_with(submission, {{{"call/x", ""}, {"first", "first (1)"}}, {}}),
            "first (1); first (2); call (a) / x; call (b) / x");
  EXPECT_EQ(names_with(submission, {{{"call/y", "call (b) / y (2)"}}, {}}),
            "first (1); first (2); call (b) / x; call (b) / y (2)");
  EXPECT_EQ(names_with(submission, {{{"first", "first (gone)"}}, {}}), "first (1); first (2)");
  EXPECT_EQ(names_with(submission, {}), "the submission lacks far/away/y.yml@v1");

  Strings asked;
  const auto loader = [&](const std::string& reference) -> Result<std::optional<WorkflowFile>> {
    asked.push_back(reference);
    return std::optional(submission.files.back());
  };
  ASSERT_TRUE(WorkflowSet::load(submission.files.front(), loader, {{"call/y", ""}}));
  EXPECT_THAT(asked, ::testing::ElementsAre("./inner.yml"));
}

TEST(Choice, OneInTheFirstFormatStillHolds) {
  const auto old = queue::decode_stored_submission(
      R"({"format": 1, "only_job": "t", "only_matrix": [["os", "a"]]})");
  ASSERT_TRUE(old);
  EXPECT_TRUE(old->choice.names("t"));
  EXPECT_FALSE(old->choice.names("tt"));
  EXPECT_EQ(old->choice.rows, Strings{"os=a"});
  EXPECT_THAT(queue::encode(*old), ::testing::HasSubstr(R"("format":2)"));
}

TEST(Choice, AnImageStandsInForALabelsMachineButNotForAContainer) {
  auto submission = submission_of(R"(
    a: {runs-on: [self-hosted, macos-15], steps: [{run: x}]}
    b: {runs-on: macos-15, container: own, steps: [{run: x}]}
    c: {RUN})");
  submission.images = {{"MacOS-15", "given"}};
  auto planner = Planner::create(submission, "Linux");
  Strings containers;
  for (const auto& job : planner->advance({}).jobs)
    containers.push_back(job.verdict ? "skipped" : planner->build(job.key)->container.text());
  EXPECT_EQ(containers, (Strings{"given", "own", ""}));
}

TEST(StepNames, AStepGoesByItsIdItsNameAndItsAction) {
  const Step step{.id = "save", .name = Template::literal("Keep it"), .uses = "octo/cache/save@v4"};
  for (const auto* pattern : {"save", "keep IT", "Keep*", "*p i*", "octo/cache", "octo/cache@v4",
                              "octo/cache/save", "octo/*"})
    EXPECT_TRUE(names_step(pattern, step)) << pattern;
  for (const auto* pattern : {"octo", "Keep", "octo/cach", "octo/cache@v3", "Keep it*t", ""})
    EXPECT_FALSE(names_step(pattern, step)) << pattern;
  EXPECT_TRUE(names_step(".github/actions/x/", {.id = "__self", .uses = "./.github/actions/x"}));
  EXPECT_TRUE(names_step("Run make", {.id = "__run", .script = Template::literal("make\nls")}));
  EXPECT_FALSE(names_step("*", {}));
}

TEST(StepNames, TheClosestFolderStandsInForAnAction) {
  const Overrides overrides{
      .action_folders = {{"octo/kit@v2", "two"}, {"Octo/Kit", "any"}, {"octo/kit/sub", "sub"}}};
  const auto folder_of = [&](const char* uses) {
    const auto found = folder_for(overrides, *parse_action_reference(uses));
    return found ? concat(found->folder, ":", found->path) : "none";
  };
  EXPECT_EQ(folder_of("octo/kit@v1"), "any:");
  EXPECT_EQ(folder_of("octo/kit/a/b@v2"), "two:a/b");
  EXPECT_EQ(folder_of("octo/kit/sub/c@v2"), "sub:c");
  EXPECT_EQ(folder_of("octo/kit/subway@v1"), "any:subway");
  EXPECT_EQ(folder_of("octo/kitten@v1"), "none");
}

}  // namespace
}  // namespace stoker::workflow
