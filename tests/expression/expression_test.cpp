#include <gmock/gmock.h>

#include "agent/expression/json_text.hpp"
#include "agent/expression/template.hpp"

namespace stoker::expression {
namespace {

using ::testing::HasSubstr;
using Cases = std::vector<std::pair<std::string_view, std::string_view>>;

Scope sample_scope() {
  const auto contexts = from_json_text(
      R"({"job": {"Name": "build", "tags": ["a", "b"]}, "rows": [{"n": 1}, {"m": 0}, {"n": [2, 3]}]})");
  return {contexts->members()};
}

// As JSON on one line, or the error.
std::string value_of(std::string_view text) {
  const auto value = evaluate(text, sample_scope());
  if (!value) return value.error().one_line();
  const auto json = to_json_text(*value);
  std::string line;
  for (const auto part : split_lines(json)) line += trim(part);
  return line;
}

void expect_values(const Cases& cases) {
  for (const auto& [text, wanted] : cases) EXPECT_EQ(value_of(text), wanted) << text;
}

Template template_of(std::string_view text) {
  return make_template(text, *find_placeholders(text));
}

TEST(Expression, PrintsNumbersWithFifteenDigits) {
  expect_values({{"1e14", "100000000000000"},
                 {"1e15", "1E+15"},
                 {"0.0001", "0.0001"},
                 {"0.00001", "1E-05"},
                 {"0xffffffff", "-1"},
                 {"0o17", "15"},
                 {"-.5", "-0.5"},
                 {"1e999", "Infinity"}});
}

TEST(Expression, ComparesLoosely) {
  expect_values({{"'é' == 'É'", "true"},
                 {"null == ''", "true"},
                 {"' 0x10 ' == 16", "true"},
                 {"true == 'true'", "false"},
                 {"NaN != NaN", "true"},
                 {"'a' < 'B'", "true"},
                 {"'10' < '9'", "true"},
                 {"job == job", "true"},
                 {"job >= job", "true"},
                 {"fromJSON('[]') == fromJSON('[]')", "false"}});
}

TEST(Expression, LogicGivesAnOperandAndStopsEarly) {
  expect_values({{"'' || 0 || 'x'", "\"x\""},
                 {"'false' && 0", "0"},
                 {"1 || fromJSON('{')", "1"},
                 {"!1 == false", "true"},
                 {"0 && 1 || 2", "2"},
                 {"case(false, fromJSON('{'), 7)", "7"}});
}

TEST(Expression, IndexesAndFilters) {
  expect_values({{"JOB.name", "\"build\""},
                 {"job['tags'][1.9]", "\"b\""},
                 {"job.tags[-1]", "null"},
                 {"job.none.deeper", "null"},
                 {"rows.*.n", "[1,[2,3]]"},
                 {"rows.*.n.*", "[2,3]"},
                 {"rows.*.n[0]", "[2]"},
                 {"job.name.*", "[]"}});
}

TEST(Expression, HasItsFunctions) {
  expect_values({{"contains(job.tags, 'B')", "true"},
                 {"contains(job, 'Object')", "false"},
                 {"startsWith(1.25, '1.')", "true"},
                 {"endsWith('ab', 'abc')", "false"},
                 {"format('{{{1}{0}}}', 'a', null)", "\"{a}\""},
                 {"join(job.tags, '-')", "\"a-b\""},
                 {R"(fromJSON('{b: ''x'', /* c */ "B": [1,],} more'))", R"({"b": [1]})"},
                 {R"(fromJSON('"\ud83d\udd25\u0001"'))", R"("🔥\u0001")"}});
}

TEST(Expression, ExplainsItsErrors) {
  const Cases cases{{"jbo.name",
                     "Unrecognized named-value: 'jbo'. Located at position 1 within expression: "
                     "jbo.name. Did you mean \"job\"?"},
                    {"1 == \"a\"", "Write text between two single quotes"},
                    {"1 + 2", "Unexpected symbol: '+'. Located at position 3"},
                    {"'a'[0]", "Unexpected symbol: '['"},
                    {"(1", "Unexpected end of expression: '1'"},
                    {"join()", "Too few parameters supplied: 'join'"},
                    {"always()", "Unrecognized function: 'always'"},
                    {"format('{0:x}', 1)", "format string is invalid"},
                    {"format('{1}', 1)", "references more arguments"},
                    {"case(1, 2, 3)", "must evaluate to a boolean"},
                    {"fromJSON('')", "empty text"}};
  for (const auto& [text, wanted] : cases)
    EXPECT_THAT(value_of(text), HasSubstr(std::string(wanted)));
}

TEST(Expression, HasLimits) {
  EXPECT_EQ(value_of(std::string(49, '!') + "1"), "false");
  EXPECT_THAT(value_of(std::string(50, '!') + "1"), HasSubstr("max expression depth"));
  EXPECT_THAT(value_of(std::string(20'000, '(')), HasSubstr("max expression depth"));
  EXPECT_THAT(value_of(concat("'", std::string(21'000, 'x'), "'")),
              HasSubstr("max expression length"));
  EXPECT_THAT(value_of(concat("fromJSON('", std::string(9000, '['), "')")),
              HasSubstr("nested too deeply"));

  std::string growing = "'0123456789'";
  for (int i = 0; i < 12; ++i)
    growing = concat("format('{0}{0}{0}{0}{0}{0}{0}{0}{0}{0}', ", growing, ")");
  EXPECT_THAT(value_of(growing), HasSubstr("maximum allowed memory"));
}

TEST(Template, KeepsTheTypeOfALoneExpressionAndFormatsTheRest) {
  EXPECT_TRUE(template_of("${{ job.tags }}").evaluate(sample_scope())->is(Value::Kind::array));
  EXPECT_FALSE(template_of("${{ job.tags }}").evaluate_string(sample_scope()));

  const std::string text = "it's {${{ join(job.tags, ',') }}} ${{ '}}' }}";
  EXPECT_EQ(*template_of(text).evaluate_string(sample_scope()), "it's {a,b} }}");
  EXPECT_EQ(template_of(text).display(), text);
  EXPECT_EQ(template_of("${{ 'false' }}").text(), "false");
  EXPECT_FALSE(find_placeholders("${{ 'open }}"));
}

TEST(Template, AConditionWithoutAStatusFunctionNeedsSuccess) {
  const auto condition = [](std::string_view text) {
    return make_condition(Template::literal(text), {.status_functions = true})->value.to_string();
  };
  EXPECT_EQ(condition(""), "success()");
  EXPECT_EQ(condition("'always()'"), "success() && ('always()')");
  EXPECT_EQ(condition("!Cancelled()"), "!Cancelled()");
}

TEST(FromJson, ReadsWordsAndGapsAsTheOfficialRunnersLibraryDoes) {
  expect_values({{"fromJSON('[,undefined,{a:,},010,0x1F,0.5]')", R"(["","",{"a": ""},8,31,0.5])"}});
  for (const auto* text : {"08", "+1", "0o7", "infinity", "12:30", ","})
    EXPECT_THAT(value_of(concat("fromJSON('", text, "')")), HasSubstr("invalid JSON")) << text;
}

TEST(Functions, LeaveOutAnArgumentThatCannotMatter) {
  expect_values({{"contains(fromJSON('[]'), fromJSON('{'))", "false"},
                 {"startsWith(job, fromJSON('{'))", "false"}});
}

TEST(TypedTemplate, AnExpressionThatComesToNothingIsNoValueOfAnyKind) {
  EXPECT_FALSE(template_of("${{ job.none }}").evaluate_strings(sample_scope()));
  EXPECT_TRUE(Template::literal({}).evaluate_strings(sample_scope()));
}

}  // namespace
}  // namespace stoker::expression
