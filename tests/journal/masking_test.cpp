#include <gmock/gmock.h>

#include "agent/journal/masker.hpp"
#include "common/crypto/crypto.hpp"
#include "common/text/text.hpp"

namespace stoker::journal {
namespace {

std::string masked(const Strings& secrets, std::string_view text) {
  Masker masker;
  for (const auto& secret : secrets) masker.add(secret);
  return masker.mask(text);
}

TEST(Masker, MergesSecretsThatOverlapOrTouch) {
  EXPECT_EQ(masked({"abcd", "cdef"}, "1abcdef2 abcdabcd abcd abcd"), "1***2 *** *** ***");
  EXPECT_EQ(masked({"secret", "secret-longer"}, "secret-long secret-longer"), "***-long ***");
  EXPECT_EQ(masked({"Secret"}, "secret"), "secret");
}

TEST(Masker, HasNoShortestSecretButIgnoresBlankOnes) {
  EXPECT_EQ(masked({"q", "xyz"}, "q-wxyz"), "***-w***");
  EXPECT_EQ(masked({"", " \n "}, "a  b"), "a  b");
}

TEST(Masker, HidesEachLineOfASecret) {
  EXPECT_EQ(masked({"first line\r\n  second line  \n"}, "[second line] first"), "[***] first");
}

TEST(Masker, HidesQuotedAndEscapedForms) {
  const Strings secret{R"(p"a's<s/ é\)"};
  for (const auto* form : {R"(p\"a's<s/ é\)", R"(p"a''s<s/ é\)", R"(p\"a's<s/ é\\)",
                           "p%22a%27s%3Cs%2F%20%C3%A9%5C", R"(p&quot;a&apos;s&lt;s/ é\)"}) {
    EXPECT_EQ(masked(secret, form), "***") << form;
  }
  EXPECT_EQ(masked({"\"in quotes\""}, "in quotes"), "***");
  EXPECT_EQ(masked({"a##[end-action"}, "a##[\\end-action"), "***");
  EXPECT_EQ(masked({"before&after-it"}, "before& | after-it"), "*** | ***");
}

TEST(Masker, HidesBase64WhateverStandsAroundTheSecret) {
  const std::string secret = "correct-horse-battery";
  for (std::size_t before = 0; before < 3; ++before) {
    for (std::size_t after = 0; after < 4; ++after) {
      const auto text = to_base64(std::string(before, 'x') + secret + std::string(after, 'y'));
      const auto first = (before + 2) / 3 * 4;  // The first group that is all secret.
      const auto shown = masked({secret}, text);
      EXPECT_TRUE(shown.starts_with(text.substr(0, first) + "***")) << shown;
      EXPECT_LE(shown.size(), first + 3 + text.size() - (before + secret.size()) * 4 / 3) << shown;
    }
  }
}

TEST(Masker, HidesALongSecretWholeAndLeavesValidText) {
  for (const std::size_t size : {255U, 256U, 257U, 513U, 5000U}) {
    std::string secret;
    for (int i = 0; secret.size() < size; ++i) secret += concat("火", i);
    EXPECT_EQ(masked({secret}, concat("火<", secret, ">火")), "火<***>火") << size;
  }
}

TEST(Masker, HidesASecretThatIsNotValidUtf8) {
  EXPECT_EQ(masked({"pa\xFFss"}, "a pa\xFFss"), "a ***");
}

TEST(Masker, GivesUpAtItsMemoryLimit) {
  Masker masker;
  int added = 0;
  while (added < 10'000 && masker.add(concat("secret-number-", added), 50'000)) ++added;
  EXPECT_GT(added, 10);
  EXPECT_LT(added, 1000);
  EXPECT_EQ(masker.mask("secret-number-3"), "***");
}

TEST(Masker, FindsASecretOfAnyLengthAtAnyOffset) {
  for (std::size_t length = 1; length <= 12; ++length) {
    const auto secret = std::string("q7w8e9r0t1y2").substr(0, length);
    for (std::size_t offset = 0; offset < 81; ++offset) {
      const std::string before(offset / 9, '.');
      const std::string after(offset % 9, '.');
      EXPECT_EQ(masked({secret}, concat(before, secret, after)), concat(before, "***", after));
    }
  }
}

}  // namespace
}  // namespace stoker::journal
