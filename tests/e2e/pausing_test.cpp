#include "platform/files.hpp"
#include "tests/e2e/github/fake_github.hpp"

namespace stoker::testing {
namespace {

constexpr std::string_view kFailsWhileSick =
    R"(echo looking; [ ! -e "$BOX/sick" ] || { echo 'GPU "2" is gone' >&2; exit 3; })";

class Pausing : public EndToEnd {
 protected:
  void SetUp() override {
    NOT_ON_WINDOWS("curl and coreutils");
    REQUIRE_TOOL("curl");
    write_job("steps: [{run: 'true'}]");
  }

  [[nodiscard]] Program start_daemon(Strings options = {}) const {
    options.insert(options.begin(), "start");
    auto daemon = start(options);
    daemon.wait_for("is serving");
    return daemon;
  }

  [[nodiscard]] Value status() const { return parse_json(stoker({"status", "--json"}).output); }

  // The body, and then the status.
  [[nodiscard]] std::string get(std::string_view path) const {
    const auto page = status()["page"].to_string();
    return shell(concat("curl -s -w '%{http_code}' ", page.substr(0, page.find("/page/")), path));
  }
};

TEST_F(Pausing, ByHandOutlastsTheDaemon) {
  environment_.set("SHELL", "/usr/sbin/nologin");
  write_job(R"(steps: [{run: '"$SHELL" -c "echo a real shell"'}])");
  auto daemon = start_daemon();
  EXPECT_THAT(stoker({"pause", "--reason", "New fans & 1/2 a disk"}).output,
              HasSubstr("paused until \"stoker resume\": New fans & 1/2 a disk."));
  ASSERT_EQ(stoker({"submit", "ci.yml"}).exit_code, 0);
  ASSERT_EQ(stoker({"drain", "--wait"}).exit_code, 0);

  auto next = start_daemon({"--log-format", "json"});
  EXPECT_EQ(get("/readyz"), "paused: operator\n503");
  EXPECT_THAT(get("/metrics"), HasSubstr("stoker_pause_info{cause=\"operator\",reason=\"\"} 1\n"));
  EXPECT_THAT(stoker({"status"}).output, HasSubstr("New fans"));
  const auto second = stoker({"start", "--log-format", "json"});
  EXPECT_EQ(second.exit_code, 1);
  EXPECT_THAT(parse_json(second.output)["message"].to_string(), HasSubstr("is already using"));
  EXPECT_EQ(get("/healthz"), "ok\n200");
  EXPECT_EQ(status()["pauses"].items().at(0)["cause"].to_string(), "operator");
  EXPECT_EQ(status()["queued"].to_number(), 1);
  ASSERT_EQ(stoker({"resume"}).exit_code, 0);
  EXPECT_THAT(stoker({"logs", "-f", "1"}).output, HasSubstr("Z a real shell"));
  EXPECT_EQ(get("/readyz"), "ready\n200");
  EXPECT_FALSE(platform::path_exists(box_.path() / "runner/paused"));

  ASSERT_EQ(stoker({"drain"}).exit_code, 0);
  ASSERT_EQ(next.wait(), 0);
  Strings of_job;
  for (const auto line : split_lines(next.output())) {
    const auto record = parse_json(line);
    EXPECT_THAT(box_.read("runner/logs/stoker.log"), HasSubstr(concat("\n", line, "\n")));
    EXPECT_TRUE(record["time"].truthy() && record["level"].truthy()) << line;
    if (record["job"].to_number() == 1)
      of_job.push_back(
          concat(record["repository"].to_string(), " ", record["message"].to_string()));
  }
  EXPECT_THAT(of_job, ::testing::ElementsAre("local/project Starting local-1 in slot 1: t",
                                             "local/project Finished local-1: success"));
}

TEST_F(Pausing, TheHealthHookMustPassBeforeEachJob) {
  box_.write("health.sh", kFailsWhileSick);
  auto daemon = start_daemon({"--hook-health", "../health.sh", "--health-interval", "1h"});
  while (contains(stoker({"status"}).output, "has not yet passed")) continue;
  box_.write("sick", "");
  ASSERT_EQ(stoker({"submit", "ci.yml"}).exit_code, 0);
  const std::string reason = "The health hook has failed with exit code 3: GPU \"2\" is gone";
  ASSERT_TRUE(daemon.wait_for(reason));
  EXPECT_THAT(stoker({"status"}).output, HasSubstr(reason));
  EXPECT_EQ(get("/readyz"), "paused: health\n503");
  const auto metrics = get("/metrics");
  EXPECT_THAT(metrics, HasSubstr("\nstoker_paused 1\n"));
  EXPECT_THAT(metrics, HasSubstr(concat("stoker_pause_info{cause=\"health\",reason=\"",
                                        replace_all(reason, "\"", "\\\""), "\"} 1\n")));
  shell(R"(rm "$BOX/sick")");
  ASSERT_EQ(stoker({"resume"}).exit_code, 0);
  EXPECT_TRUE(daemon.wait_for("Finished local-1: success [job 1 of local/project]"));
}

TEST_F(Pausing, AHealthHookThatHangsHasFailedAndIsTriedAgain) {
  box_.write("health.sh", R"([ -e "$BOX/well" ] || { trap '' INT TERM; sleep 1000; })");
  auto daemon = start_daemon(
      {"--hook-health", "../health.sh", "--hook-timeout", "500ms", "--health-interval", "100ms"});
  ASSERT_EQ(stoker({"submit", "ci.yml"}).exit_code, 0);
  ASSERT_TRUE(daemon.wait_for("The health hook has not ended within 500ms."));
  EXPECT_EQ(status()["queued"].to_number(), 1);
  box_.write("well", "");
  EXPECT_TRUE(daemon.wait_for("Finished local-1: success"));
  ASSERT_EQ(stoker({"drain", "--wait"}).exit_code, 0);
  EXPECT_TRUE(wait_for_survivors());
}

TEST_F(Pausing, AStopDoesNotWaitForTheHealthHook) {
  box_.write("health.sh", "exec puppet linger");
  auto daemon = start_daemon({"--hook-health", "../health.sh"});
  pass_gate();
  EXPECT_EQ(get("/readyz"), "paused: health\n503");
  ASSERT_EQ(stoker({"drain"}).exit_code, 0);
  EXPECT_EQ(daemon.wait(), 0);
  EXPECT_THAT(daemon.output(), Not(HasSubstr("has not ended within")));
  EXPECT_TRUE(wait_for_survivors());
}

TEST_F(Pausing, FollowsFailuresOfTheStartHookButNotOfAWorkflow) {
  box_.write("started.sh", kFailsWhileSick);
  auto daemon =
      start_daemon({"--hook-job-started", "../started.sh", "--pause-after-failures", "2"});
  write("missing.yml", "{on: push, jobs: {t: {runs-on: x, steps: [{uses: no/such@v1}]}}}");
  const auto nowhere = file_url(box_.path() / "nowhere");
  for (int i = 0; i < 2; ++i)
    EXPECT_EQ(stoker({"submit", "-f", "missing.yml", "--server-url", nowhere}).exit_code, 1);
  EXPECT_FALSE(status()["paused"].truthy());

  box_.write("sick", "");
  for (int i = 0; i < 3; ++i) ASSERT_EQ(stoker({"submit", "ci.yml"}).exit_code, 0);
  ASSERT_TRUE(daemon.wait_for("2 job(s) in a row could not be set up"));
  EXPECT_EQ(status()["pauses"].items().at(0)["cause"].to_string(), "failures");
  EXPECT_EQ(status()["queued"].to_number(), 1);
  shell(R"(rm "$BOX/sick")");
  ASSERT_EQ(stoker({"resume"}).exit_code, 0);
  EXPECT_TRUE(daemon.wait_for("Finished local-5: success"));
}

TEST_F(Pausing, FollowsFoldersThatCannotBeMade) {
  box_.write("runner/_work/_owners", "");
  auto daemon = start_daemon({"--pause-after-failures", "1"});
  EXPECT_EQ(stoker({"submit", "-f", "ci.yml"}).exit_code, 1);
  EXPECT_TRUE(daemon.wait_for("1 job(s) in a row could not be set up"));
}

using PausingAtGitHub = WithFakeGitHub;

TEST_F(PausingAtGitHub, AJobThatHasComeWaitsForTheHealthHook) {
  NOT_ON_WINDOWS("coreutils");
  box_.write("health.sh", kFailsWhileSick);
  auto daemon = start_listening({"--hook-health", "../health.sh", "--health-interval", "1h"});
  while (contains(stoker({"status"}).output, "has not yet passed")) continue;
  box_.write("sick", "");
  queue({script("true")});
  ASSERT_TRUE(daemon.wait_for("is gone"));
  EXPECT_THAT(daemon.output(), Not(HasSubstr("Starting ")));
  shell(R"(rm "$BOX/sick")");
  ASSERT_EQ(stoker({"resume"}).exit_code, 0);
  EXPECT_EQ(completed()["completion"]["conclusion"].to_string(), "succeeded");
  ASSERT_TRUE(daemon.wait_for(": success [job 1 of octo/app]"));
  EXPECT_THAT(daemon.output(),
              ::testing::ContainsRegex("Starting github-[^\n]* .job 1 of octo/app.\n"));
}

}  // namespace
}  // namespace stoker::testing
