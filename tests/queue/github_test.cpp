#include <gtest/gtest.h>

#include "agent/queue/github/registering/registrar.hpp"

namespace stoker::queue::github {
namespace {

TEST(Scope, FindsTheApiOfEachKindOfHostAndOwner) {
  const auto api_of = [](const char* url, bool forced = false) {
    const auto scope = Scope::parse(url, forced);
    return scope ? concat(scope->api, " ", scope->path) : "refused";
  };
  EXPECT_EQ(api_of("https://www.github.com/octo/app.git/"),
            "https://api.github.com repos/octo/app");
  EXPECT_EQ(api_of("https://octo.ghe.com/octo"), "https://api.octo.ghe.com orgs/octo");
  EXPECT_EQ(api_of("https://github.com/enterprises/big"), "https://api.github.com enterprises/big");
  EXPECT_EQ(api_of("http://[::1]:8080/octo/app"), "http://[::1]:8080/api/v3 repos/octo/app");
  EXPECT_EQ(api_of("https://github.com/octo", true), "https://github.com/api/v3 orgs/octo");
  EXPECT_EQ(api_of("https://github.com"), "refused");
  EXPECT_EQ(api_of("https://me:token@github.com/octo"), "refused");
}

TEST(Wire, MendsHalfAnEmojiAndKeepsLongIds) {
  const auto value =
      *wire::read(R"({"Text": "\ud83d\ude00 \ud83d \\ud83d", "id": 9223372036854775807})");
  EXPECT_EQ(value["text"].to_string(), "😀 \uFFFD \\ud83d");
  EXPECT_EQ(wire::integer(value["id"]), INT64_MAX);
}

// The official runner could not read the key back otherwise.
TEST(RsaKey, HasItsNumbersAtTheLengthsThatDotNetWants) {
  const auto numbers = RsaKey::generate()->numbers();
  Strings lengths;
  for (const auto& [name, bytes] : numbers) lengths.push_back(concat(name, bytes.size()));
  EXPECT_EQ(join(lengths, " "), "modulus256 exponent3 d256 p128 q128 dp128 dq128 inverseQ128");
  EXPECT_EQ(RsaKey::from_numbers(numbers)->numbers().get("d"), numbers.get("d"));
}

}  // namespace
}  // namespace stoker::queue::github
