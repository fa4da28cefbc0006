#include <gmock/gmock.h>

#include "agent/expression/json_text.hpp"
#include "agent/worker/output/annotations.hpp"
#include "agent/worker/output/problem_matcher.hpp"
#include "agent/worker/output/workflow_command.hpp"
#include "agent/worker/step/pairs.hpp"
#include "agent/worker/step/shell.hpp"

namespace stoker::worker {
namespace {

using ::testing::HasSubstr;

std::string pairs_in(std::string_view text, bool strip_cr = false) {
  std::string seen;
  const auto read = read_pairs(
      text, strip_cr, [&](auto name, auto value) { seen += concat(name, "[", value, "]"); });
  return read ? seen : seen + read.error().message;
}

TEST(Pairs, TakeValuesLiterally) {
  EXPECT_EQ(pairs_in("a= 'x' \n\nb=c<<d\ne=\n"), "a[ 'x' ]b[c<<d]e[]");
  EXPECT_EQ(pairs_in("a<<E=1\n\n x\nE=1 \nE=1\nb<<E\nE"), "a[\n x\nE=1 ]b[]");
}

TEST(Pairs, KeepACarriageReturnUnlessTheSystemEndsLinesWithIt) {
  EXPECT_EQ(pairs_in("a=1\r\nb<<E\r\nx\r\ny\r\nE\r\n"), "a[1\r]b[x\r\ny\r]");
  EXPECT_EQ(pairs_in("a=1\r\nb<<E\r\nx\r\ny\r\nE\r\n", true), "a[1]b[x\r\ny]");
}

TEST(Pairs, StopAtTheFirstError) {
  EXPECT_EQ(pairs_in("a=1\nstray\nb=2"), "a[1]Invalid format 'stray'");
  EXPECT_EQ(pairs_in("a<<E\nx\n"), "Invalid value. Matching delimiter not found 'E'");
  EXPECT_EQ(pairs_in("a<<E\nx"), "Invalid value. EOF marker missing new line.");
  EXPECT_THAT(pairs_in("<<E\nE\n"), HasSubstr("Name must not be empty"));
  EXPECT_THAT(pairs_in("=x"), HasSubstr("'name'"));
}

std::string parts_of(const std::optional<WorkflowCommand>& command) {
  if (!command) return "none";
  auto text = concat(command->name(), "(");
  for (const auto& [name, value] : command->properties()) text += concat(name, "[", value, "]");
  return concat(text, ")", command->data());
}

TEST(WorkflowCommand, ReadsBothForms) {
  EXPECT_EQ(
      parts_of(WorkflowCommand::current_form_in("  ::error a=x%2Cy=z,b=, c=1::%250A%0a%0A%3A::")),
      "error(a[x,y=z] c[1])%0A%0a\n%3A::");
  EXPECT_EQ(parts_of(WorkflowCommand::current_form_in("text ::error::x")), "none");
  EXPECT_EQ(parts_of(WorkflowCommand::current_form_in("::error:x")), "none");
  EXPECT_EQ(parts_of(WorkflowCommand::legacy_form_in("text ##[warning a=1;b=%3B]%5D]")),
            "warning(a[1]b[;])]]");
}

TEST(Annotations, RangesAreRepaired) {
  const auto workspace = std::filesystem::absolute("/w");
  const auto range = [&](const StringMap& properties) {
    const auto made = annotation_from_command(Severity::error, "m", properties, workspace);
    return concat(made.file, made.line, "-", made.end_line, ":", made.column, "-", made.end_column);
  };
  EXPECT_EQ(range({{"file", (workspace / "src/a.c").string()}, {"line", "3"}, {"col", "2"}}),
            "src/a.c3-3:2-2");
  EXPECT_EQ(range({{"file", "/other/a.c"}, {"endLine", "4"}, {"endColumn", "9"}}),
            "/other/a.c4-4:9-9");
  EXPECT_EQ(range({{"line", "3"}, {"endLine", "5"}, {"col", "2"}}), "3-5:0-0");
  EXPECT_EQ(range({{"line", "5"}, {"endLine", "3"}}), "0-0:0-0");
  EXPECT_EQ(range({{"line", "3"}, {"col", "9"}, {"endColumn", "2"}}), "3-3:0-0");
  EXPECT_EQ(range({{"line", "x"}, {"col", "2"}}), "0-0:0-0");
}

TEST(Shell, SplitsArgumentsByWindowsRules) {
  EXPECT_EQ(split_arguments(R"( a "b c"d 'e f' \"g "" h\\"i j" k\\l "m""n")"),
            (Strings{"a", "b cd", "'e", "f'", "\"g", "", "h\\i j", "k\\\\l", "m\"n"}));
}

TEST(Shell, KeepsTheScriptsPathInOnePiece) {
  EXPECT_EQ(*parse_shell("perl -w {0} {{x}}").arguments_for("/a b/s"),
            (Strings{"-w", "/a b/s", "{x}"}));
  EXPECT_EQ(*parse_shell("pwsh").arguments_for("/it's/s.ps1"),
            (Strings{"-command", ". '/it''s/s.ps1'"}));
  EXPECT_FALSE(parse_shell("zsh").check());
  EXPECT_FALSE(parse_shell("bash -e").check());
  EXPECT_FALSE(parse_shell("bash {0} {1}").arguments_for("s"));
}

Value matcher_file(std::string_view patterns) {
  return *expression::from_json_text(
      concat(R"({"problemMatcher": [{"owner": "lint", "severity": "warning", "pattern": [)",
             patterns, "]}]}"));
}

TEST(ProblemMatcher, NeedsConsecutiveLinesAndLoops) {
  const auto matchers = read_problem_matchers(matcher_file(
      R"x({"regexp": "^in (.+)$", "file": 1}, {"regexp": "^ (\\d+) (.+)$", "line": 1, "message": 2, "loop": true})x"));
  ASSERT_TRUE(matchers);
  ProblemMatcher::Progress progress;
  Strings found;
  for (const auto* line : {" 0 alone", "in a.c", " 1 one", " 2 two", "", " 3 too late", "in b.c",
                           "in c.c", " 4 four"}) {
    if (const auto problem = *matchers->front()->match(line, progress))
      found.push_back(join(*problem, ","));
  }
  EXPECT_EQ(found,
            (Strings{"a.c,1,,warning,,one,", "a.c,2,,warning,,two,", "c.c,4,,warning,,four,"}));
}

TEST(ProblemMatcher, RefusesWhatCannotWork) {
  const auto refusal = [](std::string_view patterns) {
    const auto matchers = read_problem_matchers(matcher_file(patterns));
    return matchers ? "accepted" : matchers.error().message;
  };
  EXPECT_THAT(refusal(""), HasSubstr("does not contain any patterns"));
  EXPECT_THAT(refusal(R"({"regexp": "x"})"), HasSubstr("must set 'message'"));
  EXPECT_THAT(refusal(R"({"regexp": "x", "message": 1})"), HasSubstr("out of range"));
  EXPECT_THAT(refusal(R"({"regexp": "x", "message": 0, "loop": true})"),
              HasSubstr("Only the last pattern"));
  EXPECT_THAT(refusal(R"({"regexp": "x", "message": 0}, {"regexp": "y", "message": 0})"),
              HasSubstr("set twice"));
  EXPECT_THAT(refusal(R"({"regexp": "[", "message": 0})"), HasSubstr("Invalid pattern"));
}

}  // namespace
}  // namespace stoker::worker
