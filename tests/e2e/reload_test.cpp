#include "platform/files.hpp"
#include "tests/e2e/github/fake_github.hpp"

namespace stoker::testing {
namespace {

class Reload : public WithFakeGitHub {
 protected:
  void SetUp() override {
    NOT_ON_WINDOWS("a service, which has a test of its own");
    WithFakeGitHub::SetUp();
  }

  [[nodiscard]] Value status() const { return parse_json(stoker({"status", "--json"}).output); }
};

TEST_F(Reload, TakesUpSettingsAndANewProgramWhileAJobRunsOn) {
  write_job(R"~(steps: [{run: 'echo "worker $PPID"; puppet wait; echo "worker $PPID"'}])~");
  shell(R"(cp "$STOKER" "$BOX/out/installed")");
  Program daemon(box_.path() / "out/installed", {"start", "--name", "kept"}, project_,
                 stokers_environment());
  ASSERT_TRUE(daemon.wait_for("is serving"));
  auto submitted = start({"submit", "-f", "ci.yml"});
  ASSERT_TRUE(submitted.wait_for("Z worker "));
  const auto worker = concat("Z worker ", is_fresh_pass() ? 1 : worker_of_job(1), "\n");

  box_.write("runner/stoker.yml", "solts: 3");
  const auto refused = stoker({"reload"});
  EXPECT_EQ(refused.exit_code, 2);
  EXPECT_THAT(refused.output, HasSubstr("Did you mean \"slots\"?"));

  box_.write("runner/stoker.yml", "control_port: " + plain_port_);
  EXPECT_THAT(stoker({"reload"}).output, HasSubstr("cannot listen"));
  box_.write("runner/stoker.yml", "slots: 3");
  box_.write("runner/.runner", "{");
  EXPECT_EQ(stoker({"reload"}).exit_code, 2);
  shell(R"(rm "$STOKER_DIR/.runner")");
  shell(R"(cp "$STOKER" "$BOX/new"; mv "$BOX/new" "$BOX/out/installed")");
  ASSERT_EQ(stoker({"reload"}).exit_code, 0) << daemon.output();
  EXPECT_EQ(status()["slots"].to_number(), 3);
  EXPECT_EQ(status()["name"].to_string(), "kept");
  shell(concat("test /proc/", daemon.pid(), R"(/exe -ef "$BOX/out/installed")"));
  open_gate();
  const auto log = stoker({"logs", "-f", "1"}).output;
  EXPECT_EQ(replace_all(log, worker, "").size(), log.size() - 2 * worker.size()) << log;
  EXPECT_THAT(stoker({"jobs"}).output, HasSubstr("success"));
}

TEST_F(Reload, GitHubGetsEachLineOnceAndTheJobIsListedOnce) {
  auto daemon = start_listening();
  queue({script("echo one $?; puppet open; read -r < \"$BOX/gate\"; echo two $?")});
  pass_gate();
  ASSERT_EQ(stoker({"reload"}).exit_code, 0) << daemon.output();
  shell(R"(echo > "$BOX/gate")");
  const auto job = completed();
  EXPECT_EQ(job["completion"]["conclusion"].to_string(), "succeeded");
  const auto log = stoker({"logs", "-f", "1"}).output;
  EXPECT_THAT(log, ::testing::ContainsRegex("Z one 0\n.*Z two 0\n"));
  EXPECT_EQ(log_of(job), "\xEF\xBB\xBF" + log);
  EXPECT_EQ(parse_json(stoker({"jobs", "--json"}).output).items().size(), 1U);
}

TEST_F(Reload, IsRefusedByADaemonThatIsForOneJob) {
  auto daemon = start({"start", "--once"});
  ASSERT_TRUE(daemon.wait_for("is serving"));
  EXPECT_THAT(stoker({"reload"}).output, HasSubstr("cannot be reloaded"));
}

}  // namespace
}  // namespace stoker::testing
