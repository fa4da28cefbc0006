// The page's address, which outlasts the daemon.
#include "tests/e2e/harness.hpp"

namespace stoker::testing {
namespace {

class PageAddress : public EndToEnd {
 protected:
  [[nodiscard]] Program start_daemon(Strings options = {}) const {
    options.insert(options.begin(), "start");
    auto daemon = start(options);
    EXPECT_TRUE(daemon.wait_for("is serving"));
    return daemon;
  }

  [[nodiscard]] std::string address(Strings options = {}) const {
    options.insert(options.begin(), "page");
    return std::string(trim(stoker(options).output));
  }

  static std::string path_of(const std::string& url) { return url.substr(url.find("/page/")); }

  void stop(Program& daemon) const {
    EXPECT_EQ(stoker({"drain"}).exit_code, 0);
    EXPECT_EQ(daemon.wait(), 0);
  }
};

TEST_F(PageAddress, OutlastsARestartAndMovesOnlyIfItsPortIsTaken) {
  auto daemon = start_daemon();
  const auto first = address({"--renew"});
  stop(daemon);
  daemon = start_daemon();
  // Another test may have been given the port meanwhile.
  if (!contains(daemon.output(), "moves to another port")) {
    EXPECT_EQ(address(), first);
  }

  box_.write("other/page.json", box_.read("runner/page.json"));
  const auto other_folder = (box_.path() / "other").string();
  const auto other = start_daemon({"--dir", other_folder});
  EXPECT_THAT(other.output(), HasSubstr("The page moves to another port"));
  const auto moved = address({"--dir", other_folder});
  // Whoever has the old port is sent what the old address holds.
  EXPECT_NE(path_of(moved), path_of(address()));
  const auto kept = parse_json(box_.read("other/page.json"));
  EXPECT_EQ(moved, concat("http://127.0.0.1:", kept["port"].to_string(), "/page/",
                          kept["token"].to_string(), "/"));
}

TEST_F(PageAddress, AFileThatCannotBeUsedIsLeftUntilTheAddressIsRenewed) {
  for (const auto* text : {"{", R"({"format":1,"port":0,"token":""})",
                           R"({"format":2,"port":0,"token":"0123456789abcdef0123456789abcdef"})"}) {
    box_.write("runner/page.json", text);
    auto daemon = start_daemon();
    EXPECT_THAT(daemon.output(), HasSubstr("stoker page --renew")) << text;
    EXPECT_EQ(box_.read("runner/page.json"), text);
    const auto renewed = path_of(address({"--renew"}));
    const auto token = parse_json(box_.read("runner/page.json"))["token"].to_string();
    EXPECT_EQ(renewed, concat("/page/", token, "/"));
    stop(daemon);
  }
}

TEST_F(PageAddress, RenewingShutsOutTheOldOneEvenFromALogThatItFollows) {
  NOT_ON_WINDOWS("curl");
  REQUIRE_TOOL("curl");
  const auto daemon = start_daemon();
  write_job("steps: [{run: 'echo before-$?; puppet wait; echo after-$?'}]");
  ASSERT_EQ(stoker({"submit", "ci.yml"}).exit_code, 0);
  environment_.set("OLD", address());
  Program reader("/bin/sh", {"-c", R"(curl -sN "${OLD}v1/jobs/1/log?follow=true")"}, project_,
                 environment_);
  ASSERT_TRUE(reader.wait_for("before-0"));
  environment_.set("NEW", address({"--renew"}));
  open_gate();
  EXPECT_NE(reader.wait(), 0);
  EXPECT_THAT(reader.output(), Not(HasSubstr("after-0")));

  for (const auto& [arguments, reply] :
       StringMap{{"$OLD", "401 text/html"},
                 {"${OLD}v1/jobs", "401 application/json"},
                 {"-H 'Accept: text/html' ${OLD}v1/jobs/1/log", "401 text/html"},
                 {"-X POST ${NEW}v1/page/renew", "401 application/json"},
                 {"-L ${NEW%/}", "200 text/html"},
                 {"${NEW}v1/jobs", "200 application/json"}}) {
    EXPECT_THAT(shell("curl -s -o /dev/null -w '%{http_code} %{content_type}' " + arguments),
                ::testing::StartsWith(reply))
        << arguments;
  }
  EXPECT_EQ(shell("stat -c %a ../runner/page.json"), "600");
}

}  // namespace
}  // namespace stoker::testing
