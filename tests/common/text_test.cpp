#include "common/text/text.hpp"

#include <gmock/gmock.h>

#include "common/crypto/crypto.hpp"
#include "common/dates.hpp"
#include "common/ordered_map.hpp"
#include "common/text/regex.hpp"
#include "common/text/suggestion.hpp"
#include "common/text/unicode.hpp"
#include "common/time.hpp"

namespace stoker {
namespace {

using namespace std::chrono_literals;
using namespace std::string_view_literals;

TEST(Text, LinesEndAtEveryKindOfEnding) {
  EXPECT_EQ(join(split_lines("a\r\nb\rc\n\nd"), "|"), "a|b|c||d");
}

TEST(Text, UpperCaseIsTheSameInEveryLocale) {
  EXPECT_EQ(to_upper("grüße ςσ я ıſ ǆ ÿ"), "GRÜßE ΣΣ Я ıſ Ǆ Ÿ");
  EXPECT_TRUE(equals_ignoring_case("aÉb", "AéB"));
  EXPECT_FALSE(equals_ignoring_case("[", "{"));
}

TEST(Unicode, EachMalformedSequenceBecomesOneReplacement) {
  EXPECT_EQ(to_valid_utf8("a\xE7\x81z"), "a\uFFFDz");
  EXPECT_EQ(to_valid_utf8("\xC0\xAF"), "\uFFFD\uFFFD");
  EXPECT_EQ(to_valid_utf8("\xED\xA0\x80"), "\uFFFD\uFFFD\uFFFD");
  EXPECT_EQ(to_valid_utf8("\xF0\x9F\x94é\xF0\x9F"), "\uFFFDé\uFFFD");
  EXPECT_EQ(to_valid_utf8("\xF4\x90\x80"), "\uFFFD\uFFFD\uFFFD");
  EXPECT_EQ(to_valid_utf8("12345678🔥"), "12345678🔥");
}

TEST(Unicode, FilesAreDecodedByTheirMark) {
  EXPECT_EQ(decode_text("\xEF\xBB\xBFhi"), "hi");
  EXPECT_EQ(decode_text("\xFF\xFEh\0\x3D\xD8\x25\xDD"sv), "h🔥");
  EXPECT_EQ(decode_text("\xFE\xFF\0h\0i"sv), "hi");
  EXPECT_EQ(decode_text("\xFF\xFE\0\0h\0\0\0"sv), "h");
  EXPECT_EQ(decode_text("\xFF\xFEh\0\x25\xDDi\0!"sv), "h\uFFFDi\uFFFD");
  EXPECT_EQ(decode_text("o\0n\0"sv), "o\0n\0"sv);
}

TEST(Unicode, TruncationKeepsCharactersWhole) {
  EXPECT_EQ(truncate_to_utf16_length("é🔥x", 2), "é");
  EXPECT_EQ(truncate_to_utf16_length("é🔥x", 3), "é🔥");
}

TEST(Time, DurationsReadAndPrint) {
  EXPECT_EQ(*parse_duration("7.5s"), 7500ms);
  EXPECT_EQ(*parse_duration("1h 30m"), 90min);
  EXPECT_EQ(*parse_duration("99999999999999d"), kLongestDuration);
  EXPECT_EQ(format_duration(90min + 250ms), "1h30m250ms");
  for (const auto* wrong : {"", "5", "-1s", "s", "5 weeks", "1e3s"})
    EXPECT_FALSE(parse_duration(wrong)) << wrong;
}

TEST(Time, TimestampsHaveSevenDigitsAndReadBack) {
  const auto time = WallClock::time_point(1'751'442'980s) + 420'078'900ns;
  TimestampFormatter formatter;
  EXPECT_EQ(formatter.format(time), "2025-07-02T07:56:20.4200789Z");
  EXPECT_EQ(formatter.format(time + 24h), "2025-07-03T07:56:20.4200789Z");
  EXPECT_EQ(parse_timestamp("2025-07-02T07:56:20.4200789Z"), time);
}

TEST(Time, RefusesTimestampsThatTheClockCannotHold) {
  EXPECT_EQ(parse_timestamp("1970-01-01T00:00:00.0000000Z"), WallClock::time_point());
  EXPECT_GT(parse_timestamp("2260-12-31T23:59:59.9999999Z"), WallClock::now());
  for (const auto* wrong : {"2$26-01-02T03:04:05.1234567Z", "0001-01-01T00:00:00.0000000Z",
                            "9999-12-31T23:59:59.0000000Z", "2026-01-02T-3:04:05.1234567Z",
                            "2026-01-02 03:04:05.1234567Z", "2026-01-02T03:04:05Z"})
    EXPECT_FALSE(parse_timestamp(wrong)) << wrong;
}

TEST(Time, ReadsEveryFormOfRfc3339) {
  const auto time = WallClock::time_point(1'751'442'980s);
  EXPECT_EQ(parse_rfc3339("2025-07-02T07:56:20Z"), time);
  EXPECT_EQ(parse_rfc3339("2025-07-02T07:56:20.4200789Z"), time + 420'078'900ns);
  EXPECT_EQ(parse_rfc3339("2025-07-02T09:26:20.5+01:30"), time + 500ms);
  EXPECT_EQ(parse_rfc3339("2025-07-01T23:56:20-08:00"), time);
  for (const auto* wrong :
       {"", "2025-07-02T07:56:20", "2025-02-30T07:56:20Z", "2025-07-02T25:56:20Z",
        "2025-07-02T07:56:20ZZ", "0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"})
    EXPECT_FALSE(parse_rfc3339(wrong)) << wrong;
}

TEST(OrderedMap, KeepsOrderAndFirstSpellingAtAnySize) {
  for (const int size : {3, 300}) {
    StringMap map;
    for (int i = 0; i < size; ++i) map.set(concat("Key", i), "old");
    map.set("KEY2", "new");
    map.erase("key0");
    EXPECT_EQ(map.size(), size - 1);
    EXPECT_EQ(map.keys().at(1), "Key2");
    EXPECT_EQ(map.get("key2"), "new");
    EXPECT_FALSE(map.contains("Key0"));
  }
}

TEST(Suggestion, NamesATypoOrListsAll) {
  EXPECT_EQ(suggest("stpes", {"name", "steps"}), "Did you mean \"steps\"?");
  EXPECT_EQ(suggest("banana", {"name", "steps"}), "Use one of: name, steps.");
}

TEST(Crypto, MatchesKnownAnswers) {
  EXPECT_EQ(sha256_hex("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(to_base64("fooba"), "Zm9vYmE=");
  EXPECT_EQ(random_hex(32).size(), 64);
  EXPECT_NE(random_hex(32), random_hex(32));
}

TEST(Regex, TakesEcmaScriptClassesAndGivesUpOnRunaways) {
  auto name = Regex::compile(R"(^([\w-.]+):(\d+)?)");
  ASSERT_TRUE(name);
  EXPECT_TRUE(*name->search("a-b.c: x"));
  EXPECT_EQ(name->group(1), "a-b.c");
  EXPECT_EQ(name->group(2), "");
  EXPECT_FALSE(Regex::compile("(unclosed"));
  EXPECT_FALSE(Regex::compile("^(a+)+$")->search(std::string(40, 'a') + "!"));
}

}  // namespace
}  // namespace stoker
