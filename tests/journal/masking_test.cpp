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

TEST(Masker, HidesEscapesOfAnyDialectAndOneInsideAnother) {
  const Strings secret{"a<b \"c'/é😀&z"};
  for (const auto* form : {
           R"(a\u003cb \"c'/é😀\u0026z)",                             // Go's JSON
           R"(a\u003Cb \u0022c\u0027/\u00E9\uD83D\uDE00\u0026z)",     // .NET's
           R"(a<b \"c'\/\u00e9\ud83d\ude00&z)",                       // PHP's
           R"(a<b \\\"c'/\\u00e9\\ud83d\\ude00&z)",                   // JSON in JSON
           R"(a<b \"c\'/\u{e9}\u{1f600}&z)",                          // Rust
           R"(a<b ""c''/é😀&z)",                                      // PowerShell, CSV, SQL
           "a%3cb+%22c%27%2f%c3%a9%f0%9f%98%80%26z",                  // .NET's URLs
           "a%253Cb%2520%2522c'%252F%25C3%25A9😀%2526z",              // A URL in a URL
           "a%3Cb%20%5C%22c'%2F%5Cu00e9😀%26z",                       // JSON in a URL
           "a&amp;lt;b &#34;c&#039;&#x2F;&#233;&#x1F600;&amp;amp;z",  // HTML
       }) {
    EXPECT_EQ(masked(secret, concat("\"", form, "\"")), "\"***\"") << form;
  }
}

TEST(Masker, LeavesWhatIsOnlyLikeASecret) {
  const Strings secrets{"pass word", "it's-me", "https://example.com/hooks/1234567890", "50%off!"};
  for (const auto& text :
       Strings{"pass%21word pass\\tword password pass+wore", "its-me it\"s-me", "50%25of! \\", "&#",
               "%u12 \\u{ \\x", to_base64("https://example.com/hooks/other-than-that-one"),
               concat(std::string(60, 'A'), "aHR0\nAAAA"), concat(std::string(60, 'a'), "7061")}) {
    EXPECT_EQ(masked(secrets, text), text);
  }
}

TEST(Masker, SeesThroughColoursAndControlCharacters) {
  const Strings secret{"hunter 2é"};
  EXPECT_EQ(masked(secret, "\x1b[1m<hun\x1b[01;31m\x1b[Kter\x1b(B 2é\x1b[0m>"),
            "\x1b[1m<***\x1b[0m>");
  EXPECT_EQ(masked(secret, "hunter%20\x1b[32m2%C3%A9"), "***");
  EXPECT_EQ(masked(secret, concat("hu", '\0', "nt\aer 2\x1b[é")), "***");
  EXPECT_EQ(masked(secret, "\x1b]8;;http://h/hunter+2é\alink"), "\x1b]8;;http://h/***\alink");
}

TEST(Masker, FollowsWrappedBase64AtAnyWidthAndAlignment) {
  std::string secret;
  for (int i = 0; secret.size() < 300; ++i) secret += sha256_hex(concat(i)).substr(0, 20) + "?";
  for (const std::size_t size : {12U, 58U, 300U}) {
    Masker masker;
    masker.add(secret.substr(0, size));
    for (std::size_t before = 0; before < 60; ++before) {
      const auto text = to_base64(concat(std::string(before, '.'), secret.substr(0, size), "\n"));
      const auto sure = (before + size) * 4 / 3 - (before + 2) / 3 * 4;
      for (const std::size_t width : {40U, 64U, 76U}) {
        std::string log;
        std::string whole;
        for (std::size_t at = 0; at < text.size(); at += width) {
          const auto line = concat("| ", text.substr(at, width), " |");
          masker.append_masked(log, line, line.size(), 0);
          whole += line + "\n";
        }
        for (auto shown : {log, masker.mask(whole)}) {
          std::erase_if(shown, [](char c) { return contains("| *\n", {&c, 1}); });
          EXPECT_EQ(shown.size(), text.size() - sure) << size << " " << before << " " << width;
        }
      }
    }
  }
}

TEST(Masker, HidesBase64OfJsonThatHoldsASecret) {
  EXPECT_EQ(masked({R"(say "hi"\!!!)"}, to_base64(R"({"pass": "say \"hi\"\\!!!"})")),
            "eyJwYXNzIjogInNh***SJ9");
}

TEST(Masker, HidesLoneLinesOfBase64AndWhatIsLeftOfAProcessName) {
  const auto secret = sha256_hex("a") + sha256_hex("b");
  EXPECT_EQ(masked({secret}, to_base64(secret).substr(76, 76)), "***");
  EXPECT_EQ(masked({secret}, concat("pid (7) (", secret.substr(0, 15), ")")), "pid (7) ***");
}

}  // namespace
}  // namespace stoker::journal
