// The daemon's page, in a real browser. The checks are in scripts/.
#include "platform/files.hpp"
#include "platform/programs.hpp"
#include "platform/system.hpp"
#include "tests/e2e/gitea/gitea_server.hpp"

namespace stoker::testing {
namespace {

Path axe_script() {
  return Path(platform::environment().get("DEV_CACHE")) /
         "tools/axe/node_modules/axe-core/axe.min.js";
}

template <class Base>
class WithBrowser : public Base {
 protected:
  void SetUp() override {
    NOT_ON_WINDOWS("Chromium");
    REQUIRE_TOOL("chromium");
    REQUIRE_TOOL("python3");
    if (!platform::path_exists(axe_script())) {
      ASSERT_FALSE(in_ci()) << "axe-core is not installed";
      GTEST_SKIP() << "axe-core is not installed. ./dev test installs it";
    }
    Base::SetUp();
  }

  [[nodiscard]] std::string address() const {
    return std::string(trim(this->stoker({"page"}).output));
  }

  // What the script prints, which is only "done" if all is well.
  [[nodiscard]] std::string play(std::string_view script, const std::string& url) const {
    auto environment = this->stokers_environment();
    environment.set_all(
        {{"STOKER", this->shell("echo \"$STOKER\"")}, {"AXE", axe_script().string()}});
    Program browser(*platform::find_program("python3", environment.get("PATH")),
                    {"-B", test_source("e2e/page/browser.py").string(), url,
                     (test_source("e2e/page/scripts") / script).string()},
                    this->project_, environment);
    browser.wait();
    return std::string(trim(browser.output()));
  }

  using Base::find_tool;
  using Base::in_ci;
  using Base::on_windows;
};

class Page : public WithBrowser<EndToEnd> {
 protected:
  void expect_to_pass(std::string_view script) const {
    auto daemon = start({"start"});
    ASSERT_TRUE(daemon.wait_for("is serving"));
    EXPECT_EQ(play(script, address()), "done");
  }
};

TEST_F(Page, FollowsALiveLogThroughACutAndAReloadAndLeavesTheReaderInPeace) {
  expect_to_pass("live.js");
}

TEST_F(Page, ShowsWhatAJobWroteAsTextAndLeadsToItsLines) {
  expect_to_pass("failed.js");
}

TEST_F(Page, OpensFoldsAndSearchesALongLogWithFewElements) {
  expect_to_pass("long.js");
}

TEST_F(Page, FiltersAndCancelsRunsAndShowsTheirArtifactsAndStatistics) {
  REQUIRE_TOOL("git");
  REQUIRE_TOOL("node");
  expect_to_pass("history.js");
}

TEST_F(Page, ExplainsAnAddressThatWasRenewed) {
  auto daemon = start({"start"});
  ASSERT_TRUE(daemon.wait_for("is serving"));
  const auto stale = address();
  ASSERT_EQ(stoker({"page", "--renew"}).exit_code, 0);
  EXPECT_EQ(play("stale.js", stale), "done");
}

using PageWithGitea = WithBrowser<WithGitea>;

TEST_F(PageWithGitea, ShowsAServersJobLiveAndLinksToIt) {
  const auto daemon = start_listening();
  push_job(
      R"~(steps: [{name: Wait, run: 'echo "live $((1 + 1))"; puppet wait; echo "error: it broke"; exit 1'}])~");
  environment_.set("GITEA_URL", gitea_->fact("url"));
  EXPECT_EQ(play("gitea.js", address()), "done");
}

}  // namespace
}  // namespace stoker::testing
