#include "agent/workflow/triggers.hpp"

#include <gmock/gmock.h>

#include "tests/support/results.hpp"

namespace stoker::workflow {
namespace {

using ::testing::HasSubstr;

Result<Workflow> workflow_on(std::string_view on, std::string_view keys = "runs-on: x") {
  return read_workflow(concat("on: ", on, "\njobs: {t: {steps: [{run: x}], ", keys, "}}"),
                       "ci.yml");
}

std::string refusal_of(const Result<Workflow>& workflow) {
  return workflow ? "accepted" : workflow.error().one_line();
}

Object push_to(std::string_view name, std::string_view type = "branch") {
  return {{"event_name", "push"}, {"ref_name", name}, {"ref_type", type}};
}

bool starts(std::string_view on, const Object& github, const std::optional<Strings>& changed = {}) {
  return !why_not_triggered(workflow_on(on).value(), github, changed);
}

TEST(Triggers, PatternsMatchAsOnGitHub) {
  struct Case {
    const char* patterns;
    const char* matches;
    const char* misses;
  };
  for (const auto& [patterns, matches, misses] :
       {Case{"'feature/*'", "feature/a", "feature/a/b"},
        {"'feature/**'", "feature/a/b", "features/a"},
        {"'**/README.md'", "README.md", "aREADME.md"},
        {"'docs/**/*.md'", "docs/a.md", "docs/a.mdx"},
        {"'*.jsx?'", "page.js", "page.j"},
        {"'v[0-9]+.[0-9]+-rc[0-9]+'", "v1.11-rc1", "v1x11-rc1"},
        {R"('c\+\+ (é)')", "c++ (é)", "cc (é)"},
        {"'r/**', '!r/**-alpha'", "r/1", "r/1-alpha"},
        {"'*', '!a*', 'ab'", "ab", "ac"}}) {
    const auto on = concat("{push: {branches: [", patterns, "]}}");
    EXPECT_TRUE(starts(on, push_to(matches))) << patterns;
    EXPECT_FALSE(starts(on, push_to(misses))) << patterns;
  }
}

TEST(Triggers, AFilterForBranchesLeavesOutTagsAndTheReverse) {
  EXPECT_TRUE(starts("push", push_to("v1", "tag")));
  EXPECT_FALSE(starts("{push: {branches-ignore: old}}", push_to("v1", "tag")));
  EXPECT_FALSE(starts("{push: {branches-ignore: old}}", push_to("old")));
  EXPECT_TRUE(starts("{push: {branches-ignore: old}}", push_to("new")));
  EXPECT_FALSE(starts("{push: {tags: '*'}}", push_to("main")));
  EXPECT_TRUE(starts("{push: {branches: main, tags: 'v*'}}", push_to("v1", "tag")));
  EXPECT_FALSE(starts("pull_request", push_to("main")));
}

TEST(Triggers, PathsCountOnlyWhereTheChangesAreKnown) {
  const auto* const on = "{push: {paths-ignore: ['docs/**']}}";
  EXPECT_TRUE(starts(on, push_to("main")));
  EXPECT_FALSE(starts(on, push_to("main"), Strings{"docs/a"}));
  EXPECT_TRUE(starts(on, push_to("main"), Strings{"docs/a", "b"}));
  EXPECT_TRUE(starts(on, push_to("v1", "tag"), Strings{"docs/a"}));
}

TEST(Triggers, APullRequestIsFilteredByItsActionAndItsBase) {
  const auto request = [](const char* action) {
    return Object{{"event_name", "pull_request"},
                  {"base_ref", "main"},
                  {"event", Object{{"action", action}}}};
  };
  EXPECT_TRUE(starts("pull_request", request("synchronize")));
  EXPECT_FALSE(starts("pull_request", request("labeled")));
  EXPECT_TRUE(starts("{pull_request: {types: labeled, branches: main}}", request("labeled")));
  EXPECT_FALSE(starts("{pull_request: {branches: release}}", request("opened")));
}

TEST(Triggers, FiltersThatCannotWorkAreRefused) {
  EXPECT_THAT(refusal_of(workflow_on("{push: {paths: [a], paths-ignore: [b]}}")),
              HasSubstr("ci.yml:1:39: \"push\" cannot have both"));
  EXPECT_THAT(refusal_of(workflow_on("{push: {tags: ['v[0-9']}}")),
              HasSubstr("ci.yml:1:20: the pattern \"v[0-9\" is wrong"));
  EXPECT_THAT(refusal_of(workflow_on("{push: {branches: {a: b}}}")), HasSubstr("ci.yml:1:23"));
  EXPECT_EQ(refusal_of(workflow_on("{push: {branches: , unknown: 1}}")), "accepted");
}

TEST(JobKeys, ThatGitHubRefusesAreRefused) {
  const auto with = [](std::string_view keys) { return refusal_of(workflow_on("push", keys)); };
  EXPECT_EQ(with("runs-on: {group: enterprise/big}"), "accepted");
  for (const auto* name : {"team/big", "org/", "ent/org/big"})
    EXPECT_THAT(with(concat("runs-on: {group: ", name, "}")), HasSubstr("a runner group")) << name;
  EXPECT_THAT(with("runs-on: x, container: {options: -t}"), HasSubstr("lacks the key \"image\""));
  EXPECT_THAT(with("runs-on: x, services: {db: {ports: [1]}}"),
              HasSubstr("lacks the key \"image\""));
  const auto nested = [&](std::size_t levels) {
    return with(concat("runs-on: x, strategy: {matrix: {a: ", std::string(levels, '['), "1",
                       std::string(levels, ']'), "}}"));
  };
  EXPECT_EQ(nested(45), "accepted");
  EXPECT_THAT(nested(46), HasSubstr("more than 50 levels"));
  EXPECT_EQ(with("runs-on: !!str 1, timeout-minutes: !!int 5"), "accepted");
  for (const auto* value :
       {"!!bool x", "!!int x", "!!float x", "!!int '5'", "!!timestamp 2026-01-01"})
    EXPECT_THAT(with(concat("runs-on: ", value)), HasSubstr("does not fit this value")) << value;
}

}  // namespace
}  // namespace stoker::workflow
