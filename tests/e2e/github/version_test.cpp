#include "tests/e2e/github/fake_github.hpp"

namespace stoker::testing {
namespace {

using StatedVersion = WithFakeGitHub;

TEST_F(StatedVersion, AnOldOneIsWarnedOfEverywhereAndALaterOneIsNot) {
  NOT_ON_WINDOWS("curl");
  REQUIRE_TOOL("curl");
  constexpr const char* kWarning = "runner version 2.336.0 was superseded";
  const auto metrics = [&] {
    const auto address = parse_json(box_.read("runner/control.json"));
    return shell(
        concat("curl -s --noproxy '*' http://127.0.0.1:", address["port"].to_string(), "/metrics"));
  };
  constexpr std::string_view kMetric =
      R"(stoker_registration_outdated{name="box",url="https://github.test/octo/app"} )";
  box_.write("runner/stoker.yml", box_.read("runner/stoker.yml") + "\nprotocol_version: 2.336.0");
  EXPECT_THAT(register_runner().output, HasSubstr(kWarning));
  EXPECT_THAT(stoker({"doctor"}).output, HasSubstr(concat("warning  version      ", kWarning)));
  auto daemon = start_listening();
  EXPECT_THAT(daemon.output(), HasSubstr(kWarning));
  EXPECT_THAT(stoker({"status"}).output, HasSubstr(kWarning));
  EXPECT_THAT(metrics(), HasSubstr(concat(kMetric, 1)));
  ASSERT_EQ(stoker({"drain"}).exit_code, 0);
  EXPECT_EQ(daemon.wait(), 0);

  daemon = start_listening({"--protocol-version", "2.999.0"});
  EXPECT_THAT(daemon.output() + stoker({"status"}).output, Not(HasSubstr("runner version")));
  EXPECT_THAT(metrics(), HasSubstr(concat(kMetric, 0)));
}

TEST_F(StatedVersion, APersonalTokenBringsGitHubsOwnDate) {
  control("{'options': {'retirement': '2200-01-02T00:00:00Z'}}");
  const auto registered = stoker({"register", "--url", kUrl, "--token", "ghp_personal"});
  EXPECT_EQ(registered.exit_code, 0);
  EXPECT_THAT(registered.output, HasSubstr("no jobs from 2200-01-02"));

  control("{'options': {'retirement': '2020-03-04T00:00:00Z'}}");
  const auto examined = stoker({"doctor", "--pat", "ghp_personal"});
  EXPECT_EQ(examined.exit_code, 1);
  EXPECT_THAT(examined.output, HasSubstr("failure  version      GitHub gives runner version"));
  EXPECT_THAT(examined.output, HasSubstr("no jobs from 2020-03-04"));
  EXPECT_THAT(stoker({"doctor", "--pat", "ghp_wrong"}).output,
              HasSubstr("warning  version      cannot learn when GitHub retires"));
}

}  // namespace
}  // namespace stoker::testing
