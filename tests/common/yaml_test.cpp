#include "common/yaml.hpp"

#include <gmock/gmock.h>

#include "common/text/text.hpp"

namespace stoker::yaml {
namespace {

using ::testing::HasSubstr;

std::string refusal(std::string_view text) {
  const auto node = parse(text);
  return node ? "accepted" : node.error().one_line();
}

TEST(Yaml, TypesPlainScalarsByTheCoreSchema) {
  const auto root = parse("[on, yes, True, ~, 0x1F, 3.10, '3.10', 1_000, !!str 5]");
  ASSERT_TRUE(root);
  std::vector<Kind> kinds;
  for (const auto& item : root->items) kinds.push_back(item.kind);
  using enum Kind;
  EXPECT_EQ(kinds,
            (std::vector{string, string, boolean, null, number, number, string, string, string}));
  EXPECT_EQ(root->items[4].as_number(), 31);
}

TEST(Yaml, ResolvesAliasesAndMerges) {
  const auto root = parse("a: &base {x: 1, y: 2}\nb:\n  <<: *base\n  y: 3\n");
  ASSERT_TRUE(root);
  std::string merged;
  for (const auto& [key, value] : root->entries[1].value.entries) merged += key.text + value.text;
  EXPECT_EQ(merged, "y3x1");
}

TEST(Yaml, SaysWhereAFaultIs) {
  EXPECT_THAT(refusal("a: 1\nb: 2\na: 3"), HasSubstr("line 3:1: \"a\" is given twice"));
  EXPECT_THAT(refusal("a: 1\nb: 'open\nc: 3\n"), HasSubstr("line 2:4: invalid YAML"));
  EXPECT_THAT(refusal("a:\n\tb: 1"), HasSubstr("Indent with spaces"));
  EXPECT_THAT(refusal("a: 1\nb: caf\xE9"), HasSubstr("line 2:7: the text is not valid UTF-8"));
  EXPECT_THAT(refusal("a:\u00A0x\nb: 1"), HasSubstr("Line 1 has a no-break space"));
  EXPECT_THAT(refusal("a: *gone"), HasSubstr("line 1:4: the alias *gone has no anchor"));
  EXPECT_THAT(refusal("if: !cancelled()"), HasSubstr("is read as a YAML tag"));
  EXPECT_THAT(refusal("a: 1\n---\nb: 2"), HasSubstr("line 3:1: the file holds a second"));
}

TEST(Yaml, RefusesWhatIsTooLargeOrDeep) {
  const auto nested = [](std::size_t depth) {
    return std::string(depth, '[') + std::string(depth, ']');
  };
  EXPECT_EQ(refusal(nested(100)), "accepted");
  EXPECT_THAT(refusal(nested(101)), HasSubstr("nested more than 100"));
  EXPECT_THAT(refusal(std::string(50'000, '[')), HasSubstr("nested more than 100"));
  EXPECT_THAT(refusal(concat("- &a ", nested(60), "\n- ", std::string(60, '['), "*a",
                             std::string(60, ']'))),
              HasSubstr("nested more than 100"));
  EXPECT_THAT(refusal(std::string(kLargestDocument + 1, '#')), HasSubstr("larger than 5 MB"));

  std::string bomb = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 40; ++i)
    bomb += concat("a", i, ": &a", i, " [*a", i - 1, ", *a", i - 1, "]\n");
  EXPECT_THAT(refusal(bomb), HasSubstr("with its aliases expanded"));
}

}  // namespace
}  // namespace stoker::yaml
