#include "platform/files.hpp"
#include "tests/e2e/github/fake_github.hpp"

namespace stoker::testing {
namespace {

class StartGate : public WithFakeGitHub {
 protected:
  [[nodiscard]] Program start_with_hooks() const {
    box_.write("hook.sh", "echo ran >> \"$BOX/out/ran\"");
    return start_listening(
        {"--hook-job-started", "../hook.sh", "--hook-job-completed", "../hook.sh"});
  }

  // Returns once the job is set up, while no call of `route` is answered.
  void queue_while_holding(std::string_view route) const {
    control(concat("{'options': {'held': ['", route, "']}}"));
    queue({script("echo ran >> \"$BOX/out/ran\"", "'condition': 'always()'")});
    until("any('Complete job name: build' in m['value'] for m in jobs[0]['live'])");
  }

  [[nodiscard]] bool anything_ran() const { return platform::path_exists(box_.path() / "out/ran"); }
};

TEST_F(StartGate, AJobWithdrawnBeforeItsFirstRenewalRunsNoHookOrStep) {
  auto daemon = start_with_hooks();
  queue_while_holding("renew_or_complete");
  until("jobs[0]['steps']");
  control("{'set_job': {'state': 'abandoned'}, 'options': {'held': []}}");
  EXPECT_TRUE(daemon.wait_for("cancelled. GitHub has taken the job away"));
  EXPECT_FALSE(anything_ran());
}

TEST_F(StartGate, AJobWithAnIdTokenAlsoWaitsForItsFirstUpdate) {
  auto daemon = start_with_hooks();
  queue_while_holding("results");
  until("jobs[0]['renewals']");
  control("{'set_job': {'cancelled': true}}");
  EXPECT_TRUE(daemon.wait_for("cancelled. The job was cancelled at GitHub"));
  control("{'options': {'held': []}}");
  EXPECT_EQ(steps_of(completed()), "Set up job=canceled");
  EXPECT_FALSE(anything_ran());
}

TEST_F(StartGate, ALaterDaemonOpensIt) {
  auto daemon = start_with_hooks();
  queue_while_holding("renew_or_complete");
  send_signal("KILL", daemon);
  control("{'options': {'held': []}}");
  EXPECT_FALSE(anything_ran());

  daemon = start_with_hooks();
  EXPECT_EQ(completed()["completion"]["conclusion"].to_string(), "succeeded");
  EXPECT_EQ(box_.read("out/ran"), "ran\nran\nran\n");
}

}  // namespace
}  // namespace stoker::testing
