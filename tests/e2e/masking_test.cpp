#include <array>
#include <random>

#include "platform/files.hpp"
#include "tests/e2e/harness.hpp"

namespace stoker::testing {
namespace {

// Random secrets from a fixed seed, with real programs to say what becomes of them.
class Masking : public EndToEnd {
 protected:
  std::size_t below(std::size_t limit) { return random_() % limit; }

  // One character in `rarity` is neither a letter nor a digit.
  std::string random_secret(std::size_t length, std::size_t rarity) {
    constexpr std::string_view kPlain = "abefnrtuxEUZ0123457";
    constexpr std::string_view kSigns = R"( !"#$%&'()*+,-./:;<=>?@[\]^_`{|}~''""\\%&+)";
    const Strings rare{"\t", "\x01", "\x7F", "é", "ß", "€", "😀", "%25", "&amp;", "\\n"};
    std::string secret;
    while (secret.size() < length || trim(secret) != secret) {
      if (below(rarity) > 0) {
        secret += kPlain[below(kPlain.size())];
      } else if (below(5) > 0) {
        secret += kSigns[below(kSigns.size())];
      } else {
        secret += rare[below(rare.size())];
      }
      secret = std::string(trim_start(secret));
    }
    return secret;
  }

  // The script finds them in $BOX/secrets.
  [[nodiscard]] RunResult run_with(const Strings& secrets, std::string_view script) const {
    Strings options;
    std::string file;
    for (const auto& secret : secrets) {
      options.insert(options.end(), {"--secret", concat("S", options.size(), "=", secret)});
      file += concat(secret, '\0');
    }
    box_.write("secrets", file);
    box_.write("script.sh", script);
    return run_job(R"(steps: [{run: 'bash "$BOX/script.sh" "$BOX/secrets"'}])", options);
  }

  std::mt19937 random_{1};
};

TEST_F(Masking, NoProgramsQuotingOrEscapingShowsASecret) {
  NOT_ON_WINDOWS("dash, jq and coreutils");
  for (const auto* tool : {"python3", "node", "jq", "dash"}) REQUIRE_TOOL(tool);
  Strings secrets;
  while (secrets.size() < 100) {
    const auto length = 8 + below(24);
    secrets.push_back(random_secret(length, 2 + below(6)));
  }
  const auto script = platform::read_file(test_source("e2e/masking/forms.sh"), 100'000);
  ASSERT_TRUE(script);
  const auto result = run_with(secrets, *script);
  ASSERT_EQ(result.conclusion(), "success") << result.errors();

  std::size_t checked = 0;
  for (const auto& line : result.log) {
    if (!line.starts_with("> ")) continue;
    // Only the quotes around it may be left, and what cannot be seen.
    auto rest = line.substr(line.find(' ', 2) + 1);
    std::erase_if(rest, [](char c) { return contains("'\"$\\\x01", {&c, 1}); });
    EXPECT_EQ(rest, "***") << line;
    ++checked;
  }
  EXPECT_EQ(checked, 40 * secrets.size());
}

TEST_F(Masking, WrappedBase64AndHexShowOnlyWhatStandsAroundASecret) {
  NOT_ON_WINDOWS("coreutils");
  REQUIRE_TOOL("openssl");
  struct Encoder {
    std::string_view command;
    std::size_t group;  // So many bytes become
    std::size_t width;  // so many characters.
  };
  constexpr std::array kEncoders{Encoder{"base64", 3, 4},
                                 Encoder{"openssl base64", 3, 4},
                                 Encoder{"basenc --base64url", 3, 4},
                                 Encoder{"base64 | sed 's/^/:: /'", 3, 4},
                                 Encoder{"base64 | xargs", 3, 4},
                                 Encoder{"basenc --base16", 1, 2}};
  Strings secrets;
  std::string script = "mapfile -d '' secrets < \"$1\"\n";
  std::vector<std::size_t> expected;
  while (secrets.size() < 60) {
    const auto& encoder = kEncoders.at(secrets.size() % kEncoders.size());
    const auto has_prefix = below(2);
    const auto before = has_prefix * below(80);
    const auto after = below(3);
    script += concat("printf '%", before, "s%s%", after, "s' '' \"${secrets[", secrets.size(),
                     "]}\" '' | ", encoder.command, "; echo @\n");
    secrets.push_back(random_secret(12 + below(250), 8));
    const auto end = before + secrets.back().size();
    const auto whole_groups = [&](std::size_t bytes) {
      return (bytes + encoder.group - 1) / encoder.group * encoder.width;
    };
    expected.push_back(whole_groups(before) + whole_groups(end + after) -
                       end * encoder.width / encoder.group);
  }
  const auto result = run_with(secrets, concat("{\n", script, "} | sed 's/^/> /'"));
  auto shown = result.seen();
  std::erase_if(shown, [](char c) { return contains("|: *", {&c, 1}); });
  const auto texts = split(shown, '@');
  ASSERT_EQ(texts.size(), secrets.size() + 1) << result.output;
  for (std::size_t i = 0; i < secrets.size(); ++i)
    EXPECT_LE(texts[i].size(), expected[i]) << "secret " << i << ": " << texts[i];
}

TEST_F(Masking, ACommandOrAMatcherThatCutsASecretShowsNoPartOfIt) {
  NOT_ON_WINDOWS("bash's paths and line endings");
  box_.write("matcher.json", R"~({"problemMatcher": [{"owner": "o", "pattern":
      [{"regexp": "^bad .*,(.*)$", "message": 1}]}]})~");
  const auto result = run_job(R"(
    steps:
      - env: {A: '${{ secrets.A }}', B: '${{ secrets.B }}'}
        run: |
          echo "::error title=$A,line=3::first"
          echo "::error file=$B::second"
          echo "::error::$B"
          echo "::add-matcher::$BOX/matcher.json"
          echo "bad $A"
          printf '%s\e[1m%s\n' "${A:0:3}" "${A:3}" >> "$GITHUB_STEP_SUMMARY")",
                              {"--secret", "A=Zq81,Kw77", "--secret", "B=Zq81::Kw77%25"});
  Strings annotations;
  for (const auto& one : result.job()["annotations"].items()) {
    annotations.push_back(concat(one["title"].to_string(), ",", one["file"].to_string(), ",",
                                 one["message"].to_string()));
  }
  EXPECT_EQ(join(annotations, "|"), "***,,first|,***,second|,,***|,,bad ***");
  EXPECT_EQ(result.job()["annotations"].items().at(0)["line"].to_string(), "3");
  EXPECT_EQ(result.job()["steps"].items().at(1)["summary"].to_string(), "***\n");
  EXPECT_THAT(result.output, Not(HasSubstr("Kw77")));
}

TEST_F(Masking, AProcessThatIsNamedAfterASecretShowsNoPartOfIt) {
  NOT_ON_WINDOWS("Linux cuts the name");
  const auto result = run_job(R"(
    steps:
      - env: {A: '${{ secrets.A }}'}
        run: |
          mkfifo named never
          RUNNER_TRACKING_ID= bash -c 'printf %s "$A" > /proc/$$/comm; echo > named; read -t 600 <> never' > /dev/null 2>&1 &
          read < named)",
                              {"--secret", "A=Zq81Kw77Zq81Kw77Zq81", "--allow-detached-processes",
                               is_fresh_pass() ? "true" : "false"});
  EXPECT_THAT(result.output, HasSubstr(is_fresh_pass() ? "process *** asks to outlive" : ") ***"));
  EXPECT_THAT(result.output, Not(HasSubstr("Kw77")));
}

TEST_F(Masking, WhatAJobMaskedStaysMaskedAfterItsWorkerIsKilled) {
  NOT_ON_WINDOWS("a hook in bash");
  box_.write("completed.sh", "echo \"hook sees late$((6 * 7))word\"");
  auto daemon = start({"start", "--hook-job-completed", "../completed.sh"});
  ASSERT_TRUE(daemon.wait_for("is serving"));
  write_job(R"~(
    steps:
      - run: echo "::add-mask::late$((6 * 7))word"; echo "ready $((1 + 1))"; exec sleep 600)~");
  auto follower = start({"submit", "-f", "ci.yml"});
  ASSERT_TRUE(follower.wait_for("Z ready 2"));
  kill(worker_of_job(1));
  EXPECT_EQ(follower.wait(), 1);
  EXPECT_THAT(follower.output(), HasSubstr("Z hook sees ***\n"));
  EXPECT_EQ(shell("find ../runner -name masks"), "");
}

}  // namespace
}  // namespace stoker::testing
