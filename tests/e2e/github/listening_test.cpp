#include "tests/e2e/github/fake_github.hpp"

namespace stoker::testing {
namespace {

class Listening : public WithFakeGitHub {
 protected:
  void expect_a_job_to_run() const {
    queue({script("true")});
    EXPECT_EQ(completed()["completion"]["conclusion"].to_string(), "succeeded");
  }

  // Its first run opens the gate and lasts until let_hook_end().
  [[nodiscard]] Program start_with_slow_hook() const {
    box_.write("completed.sh", R"(
      if [ ! -e "$BOX/order" ]; then
        echo hook began > "$BOX/order"
        puppet open
        read -r < "$BOX/hook"
        echo hook ended >> "$BOX/order"
      fi)");
    shell(R"(mkfifo "$BOX/hook")");
    return start_listening({"--hook-job-completed", "../completed.sh"});
  }
  void let_hook_end() const { shell(R"(echo > "$BOX/hook")"); }

  // `first_job` is what befalls the running one at that moment.
  void offer_early(std::string_view first_job, std::string_view condition) const {
    control(concat("{'job': ", job_message({script("echo next job >> \"$BOX/order\"")}),
                   ", 'set_job': {'early': true}, 'set_first_job': ", first_job, "}"));
    until(condition);
  }
};

TEST_F(Listening, SlotsRunJobsSideBySideAndTheEmbeddedQueueSharesThem) {
  ASSERT_EQ(register_runner({"--slots", "2"}).exit_code, 0);
  const auto daemon = start_listening();
  for (int i = 0; i < 2; ++i) queue({script("exec puppet linger")});
  for (int i = 0; i < 2; ++i) pass_gate();
  write_job("steps: [{run: 'true'}]");
  EXPECT_THAT(stoker({"submit", "ci.yml"}).output, HasSubstr("queued"));
  EXPECT_THAT(stoker({"status"}).output, HasSubstr("2 of 2 slot(s) busy, 1 job(s) queued"));
  control("{'set_job': {'cancelled': true}}");
  EXPECT_THAT(stoker({"logs", "-f", "3"}).output, HasSubstr("Cleaning up orphan processes"));
}

TEST_F(Listening, AJobThatArrivesWithNoSlotFreeWaitsForOne) {
  const auto daemon = start_listening();
  until("runners[0]['polling'] == 'Online'");
  write_job("steps: [{run: exec puppet linger}]");
  ASSERT_EQ(stoker({"submit", "ci.yml"}).exit_code, 0);
  pass_gate();
  queue({script("true")});
  EXPECT_TRUE(until("jobs[0]['renewals']")["jobs"].items().at(0)["steps"].members().empty());
  ASSERT_EQ(stoker({"cancel", "1"}).exit_code, 0);
  EXPECT_EQ(completed()["completion"]["conclusion"].to_string(), "succeeded");
}

TEST_F(Listening, AJobOfferedWhileDrainingIsStillRun) {
  auto daemon = start_listening();
  control(concat("{'until': \"runners[0]['polling']\", 'options': {'offer_while_closing': ",
                 job_message({script("true")}), "}}"));
  ASSERT_EQ(stoker({"drain"}).exit_code, 0);
  EXPECT_EQ(daemon.wait(), 0);
  EXPECT_EQ(completed()["completion"]["conclusion"].to_string(), "succeeded");
  until("not runners[0]['session']");
}

TEST_F(Listening, DrainingLeavesNoPollOpenThatTheNextJobCouldAnswer) {
  auto daemon = start_listening();
  queue({script("exec puppet wait")});
  until("jobs[0]['renewals'] and runners[0]['polling'] == 'Busy'");
  // The lost reply gives an offer the time to overtake it.
  control(
      "{'options': {'offer_once_free': true}, 'faults': {'renew_or_complete': ['drop-reply']}}");
  queue({script("true")});
  ASSERT_EQ(stoker({"drain"}).exit_code, 0);
  open_gate();
  EXPECT_EQ(daemon.wait(), 0);
  const auto state = until("jobs[0]['state'] == 'completed'");
  EXPECT_FALSE(state["jobs"].items().at(1)["acknowledged"].truthy());
}

TEST_F(Listening, AnOfferDuringAJobWaitsAndDoesNotHideACancellation) {
  const auto daemon = start_listening();
  queue({script("exec puppet linger")});
  pass_gate();
  control(concat("{'job': ", job_message({script("true")}),
                 ", 'set_job': {'early': true}, 'until': \"jobs[1]['state'] == 'offered'\"}"));
  control("{'set_first_job': {'cancelled': true}}");
  EXPECT_EQ(completed()["completion"]["conclusion"].to_string(), "succeeded");
}

TEST_F(Listening, AnOfferEndsTheJobThatGitHubHasGivenUp) {
  auto daemon = start_listening();
  queue({script("exec puppet linger"), script("exec puppet linger", "'condition': 'always()'")});
  pass_gate();
  // The next renewal is a minute away, which is longer than the fake waits.
  control(concat("{'job': ", job_message({script("true")}),
                 ", 'set_job': {'early': true}, 'set_first_job': {'state': 'abandoned'}, "
                 "'until': \"jobs[1].get('acknowledged')\"}"));
  EXPECT_EQ(completed()["completion"]["conclusion"].to_string(), "succeeded");
  EXPECT_THAT(until("calls.count('acknowledge') == 2")["jobs"].items().at(0)["state"].to_string(),
              "abandoned");
}

TEST_F(Listening, TheHookOfAJobThatWasGivenUpDelaysTheNextJobButNotItsOffer) {
  NOT_ON_WINDOWS("a FIFO");
  auto daemon = start_with_slow_hook();
  queue({script("true")});
  pass_gate();
  offer_early("{'state': 'abandoned'}", "jobs[1]['renewals']");
  ASSERT_EQ(stoker({"reload"}).exit_code, 0) << daemon.output();
  until("jobs[1]['renewals'] > 1");
  EXPECT_THAT(stoker({"status"}).output, HasSubstr("1 of 1 slot(s) busy"));
  let_hook_end();
  EXPECT_EQ(completed()["completion"]["conclusion"].to_string(), "succeeded");
  EXPECT_EQ(box_.read("order"), "hook began\nhook ended\nnext job\n");
  EXPECT_EQ(shell(R"(ls -A "$STOKER_DIR/.tasks")"), "");
}

TEST_F(Listening, NorDoesThatOfAJobWhoseResultWasSentEarly) {
  NOT_ON_WINDOWS("a FIFO");
  const auto daemon = start_with_slow_hook();
  queue({script("true")});
  pass_gate();
  control("{'set_job': {'cancelled': true, 'timeout': '00:00:01'}}");
  EXPECT_EQ(completed()["completion"]["conclusion"].to_string(), "canceled");
  offer_early("{}", "jobs[1]['renewals']");
  let_hook_end();
  EXPECT_EQ(completed()["completion"]["conclusion"].to_string(), "succeeded");
  EXPECT_EQ(box_.read("order"), "hook began\nhook ended\nnext job\n");
  EXPECT_EQ(shell(R"(ls -A "$STOKER_DIR/.tasks")"), "");
}

TEST_F(Listening, AReloadKeepsACancellationsDeadline) {
  NOT_ON_WINDOWS("a FIFO");
  auto daemon = start_with_slow_hook();
  queue({script("true")});
  pass_gate();
  // It is said once, so only the first daemon hears it.
  const auto id = until("True")["jobs"].items().at(0)["id"].to_string();
  control(
      concat("{'messages': [['JobCancellation', {'jobId': '", id, "', 'timeout': '00:00:08'}]]}"));
  ASSERT_TRUE(daemon.wait_for("Cancelling"));
  ASSERT_EQ(stoker({"reload"}).exit_code, 0) << daemon.output();
  EXPECT_EQ(completed()["completion"]["conclusion"].to_string(), "canceled");
  let_hook_end();
  EXPECT_TRUE(daemon.wait_for("Finished"));
}

TEST_F(Listening, AReloadKeepsAnOfferThatWasAcknowledged) {
  NOT_ON_WINDOWS("a reload");
  auto daemon = start_listening();
  queue({script("exec puppet wait")});
  until("jobs[0]['renewals']");
  offer_early("{}", "jobs[1].get('acknowledged')");
  ASSERT_EQ(stoker({"reload"}).exit_code, 0) << daemon.output();
  open_gate();
  EXPECT_EQ(completed()["completion"]["conclusion"].to_string(), "succeeded");
  until("calls.count('acknowledge') == 2 and calls.count('acquire') == 2");
}

TEST_F(Listening, WithOnceAnOfferDuringTheJobIsLeftAlone) {
  auto daemon = start_listening({"--once"});
  queue({script("exec puppet wait")});
  until("jobs[0]['renewals']");
  offer_early("{}", "jobs[0]['renewals'] > 1");
  open_gate();
  EXPECT_EQ(daemon.wait(), 0);
  until("calls.count('acknowledge') == 1 and calls.count('acquire') == 1");
}

TEST_F(Listening, AnOfferThatIsNotFoundEndsOnlyAnEphemeralRunner) {
  constexpr std::string_view kNotFound =
      "{'faults': {'acknowledge': [[404, {'errorKind': 'AcknowledgeJobNotFound'}]]}}";
  auto daemon = start_listening({"--once"});
  control(kNotFound);
  expect_a_job_to_run();
  EXPECT_EQ(daemon.wait(), 0);

  ASSERT_EQ(register_runner({"--replace", "--ephemeral"}).exit_code, 0);
  daemon = start_listening();
  control(kNotFound);
  queue({script("true")});
  EXPECT_EQ(daemon.wait(), 0);
  until("calls.count('acquire') == 1");
}

TEST_F(Listening, OneRefusalIsNotFinalUnlessTheRunnerIsNotFound) {
  ASSERT_EQ(register_runner().exit_code, 0);
  control(R"({'faults': {'token': [[400, {'error': 'invalid_client'}]],
                         'open_session': [[403, {'errorKind': 'Novel'}]],
                         'poll': [[403, {'errorKind': 'RunnerVersionTooOld'}]]}})");
  auto daemon = start_listening();
  expect_a_job_to_run();
  for (const auto* refusal :
       {"no longer knows", "denies the runner access", "refuses this version"})
    EXPECT_TRUE(daemon.wait_for(refusal));
  EXPECT_THAT(daemon.output(), HasSubstr("tries again for 30m"));

  control(
      "{'faults': {'poll': [[404, {'errorKind': 'RunnerNotFound'}]]}, 'messages': [['Novel', 1]]}");
  EXPECT_EQ(daemon.wait(), 2);
}

TEST_F(Listening, WithOnceItStopsAfterOneJob) {
  auto daemon = start_listening({"--once"});
  expect_a_job_to_run();
  EXPECT_EQ(daemon.wait(), 0);
  until("not runners[0]['session']");
}

TEST_F(Listening, FollowsAnEncryptedBrokerMigration) {
  control("{'options': {'migration': true}}");
  const auto daemon = start_listening();
  expect_a_job_to_run();
  until("'migrate' in calls");
}

TEST_F(Listening, GoesOnPastOddMessagesStaleTokensALostSessionAndAWrongClock) {
  auto daemon = start_listening();
  control(
      R"({'messages': [['RunnerRefresh', {'target_version': '2.999.0'}], ['AgentRefresh', null], ['Novel', [1]],
                           ['JobCancellation', {'jobId': 'other'}], ['RunnerJobRequest', 7], ['ForceTokenRefresh', {}]],
              'until': "calls.count('token') == 2"})");
  EXPECT_TRUE(daemon.wait_for("GitHub asks for an update to actions/runner 2.999.0"));
  control(R"({'expire_tokens': true, 'set_runners': {'session': ''},
              'faults': {'token': [[400, {'error': 'invalid_client', 'error_description': 'Current server time is 2031.'}]]}})");
  EXPECT_TRUE(daemon.wait_for("this machine's clock is wrong"));
  expect_a_job_to_run();
}

TEST_F(Listening, AfterACrashItsSessionIsClosedAndItsJobIsAdopted) {
  auto daemon = start_listening();
  queue({script("echo \"before $((1 + 1))\"; exec puppet wait"),
         script("echo \"after $((1 + 2))\"")});
  until("any('before 2' in m['value'] for m in jobs[0]['live'])");
  send_signal("KILL", daemon);

  daemon = start_listening();
  EXPECT_THAT(daemon.output(), HasSubstr("Closed a session that was left open"));
  open_gate();
  const auto job = completed();
  EXPECT_EQ(job["completion"]["conclusion"].to_string(), "succeeded");
  EXPECT_EQ(log_of(job).find("Z before 2"), log_of(job).rfind("Z before 2"));
  EXPECT_THAT(log_of(job), HasSubstr("Z after 3\n"));
}

TEST_F(Listening, AnotherProgramsSessionIsNamedAndLeftAlone) {
  ASSERT_EQ(register_runner().exit_code, 0);
  control("{'set_runners': {'session': 'theirs'}}");
  auto daemon = start({"start"});
  EXPECT_TRUE(daemon.wait_for("another program is connected as the runner box"));
  EXPECT_EQ(
      until("calls.count('open_session') > 2")["runners"].items().at(0)["session"].to_string(),
      "theirs");
  control("{'set_runners': {'session': ''}}");
  expect_a_job_to_run();
}

TEST_F(Listening, APermanentRefusalEndsItWithTheCodeThatStopsRestarts) {
  control("{'options': {'oldest': '2.400.0'}}");
  auto too_old = start_listening({"--refusal-timeout", "1s"});
  EXPECT_EQ(too_old.wait(), 2);
  EXPECT_THAT(too_old.output(), HasSubstr("Set protocol_version to"));

  auto daemon = start_listening({"--protocol-version", "2.400.1", "--refusal-timeout", "1s"});
  expect_a_job_to_run();
  control("{'remove_runners': true}");
  EXPECT_EQ(daemon.wait(), 2);
  EXPECT_THAT(daemon.output(), HasSubstr("GitHub no longer knows the runner box"));
}

}  // namespace
}  // namespace stoker::testing
