#include "agent/cli/options/secrets_file.hpp"

#include <gtest/gtest.h>

namespace stoker::cli {
namespace {

std::string secrets_in(std::string_view text) {
  const auto secrets = parse_secrets(text);
  if (!secrets)
    return concat("line ", secrets.error().position.line, ": ", secrets.error().message);
  std::string seen;
  for (const auto& [name, value] : *secrets) seen += concat(name, "[", value, "]");
  return seen;
}

TEST(SecretsFile, ReadsWhatDotenvFilesHold) {
  EXPECT_EQ(secrets_in("# note\r\n\r\nexport A = b=c#d # note\r\nEMPTY=\nLAST=x"),
            "A[b=c#d]EMPTY[]LAST[x]");
  EXPECT_EQ(secrets_in("A=\"x\\n\\\"y\\z\" # note\nB=' \\n '\nKEY=\"one\r\ntwo\"\n"),
            "A[x\n\"y\\z]B[ \\n ]KEY[one\ntwo]");
}

TEST(SecretsFile, NamesTheLineButNeverQuotesIt) {
  EXPECT_EQ(secrets_in("A=1\nhunter2\nB=2"), "line 2: expected NAME=value");
  EXPECT_EQ(secrets_in("A=1\nB='hunter2"), "line 2: the value's quotation mark is never closed");
  EXPECT_EQ(secrets_in("A='hunter'2"), "line 1: text follows the value's closing quotation mark");
}

}  // namespace
}  // namespace stoker::cli
