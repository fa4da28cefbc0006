#include "agent/journal/mask_hints.hpp"

#include <gtest/gtest.h>

#include "agent/journal/masker.hpp"

namespace stoker::journal {
namespace {

TEST(MaskHints, MergeWithSecretsAndReachFarIntoALongLine) {
  Masker masker;
  ASSERT_TRUE(masker.add_hint(R"([A-Za-z][A-Za-z\d+-.]*:\/\/([\w.~%-]+):([\w.~%:-]*)@)"));
  ASSERT_TRUE(masker.add_hint(R"(\bBearer\s+[0-9A-Za-z-_~.]+)"));
  ASSERT_TRUE(masker.add_hint(R"(two\ words\.)"));
  masker.add("abc def");
  EXPECT_EQ(masker.mask("ftp://a:b@host, Bearer abc def, two words. Bearer x"),
            "***host, ***, *** ***");
  for (const std::size_t length : {4090U, 8185U, 20'000U}) {
    const std::string filler(length, '-');
    EXPECT_TRUE(masker.mask(filler + "Bearer token é" + filler) == filler + "*** é" + filler)
        << length;
  }
  EXPECT_TRUE(masker.mask("Bearer " + std::string(20'000, 'x') + " end") == "*** end");
  EXPECT_FALSE(masker.add_hint("(unclosed"));
}

TEST(MaskHints, OneThatGivesUpHidesTheLine) {
  Masker masker;
  ASSERT_TRUE(masker.add_hint("^(a+)+$"));
  EXPECT_EQ(masker.mask(std::string(50, 'a') + "!"), "***");
}

TEST(MaskHints, RequiredTextIsNeverMoreThanEveryMatchHolds) {
  EXPECT_EQ(required_text_of(R"(\bBearer\s+\w+)"), "Bearer");
  EXPECT_EQ(required_text_of(R"([a\]b]+:\/\/(longer|other)abc?)"), "://");
  EXPECT_EQ(required_text_of("ab{0,100}c"), "a");
  for (const auto* pattern : {"abc|def", "(?i)abc", R"(\x41bc)", "[]abc]"})
    EXPECT_EQ(required_text_of(pattern), "") << pattern;
}

}  // namespace
}  // namespace stoker::journal
