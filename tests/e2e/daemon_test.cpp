#include "platform/files.hpp"
#include "tests/e2e/harness.hpp"

namespace stoker::testing {
namespace {

constexpr std::string_view kGatedJob = R"~(
  steps:
    - run: echo "ready $((1 + 1))"; exec puppet wait
    - run: echo "done $((1 + 2))"
    - {if: always(), run: 'echo "tidy $((2 + 2))"'})~";

class Daemon : public EndToEnd {
 protected:
  Daemon() { write_job(kGatedJob); }

  [[nodiscard]] Program start_daemon(Strings options = {}) const {
    options.insert(options.begin(), "start");
    auto daemon = start(options);
    daemon.wait_for("is serving");
    return daemon;
  }

  // Gives the job's number.
  [[nodiscard]] std::string submit(Strings options = {}) const {
    options.insert(options.begin(), {"submit", "ci.yml", "--json"});
    return parse_json(stoker(options).output)["jobs"].items().at(0)["id"].to_string();
  }

  // A `logs -f` that has seen the job reach its gate.
  [[nodiscard]] Program follow_to_gate(const std::string& job) const {
    auto follower = start({"logs", "-f", job});
    follower.wait_for("Z ready 2\n");
    return follower;
  }

  // The conclusion of each job, or else its state.
  [[nodiscard]] std::string states() const {
    Strings states;
    const auto jobs = parse_json(stoker({"jobs", "--json"}).output);
    for (const auto& job : jobs.items())
      states.push_back(job[job["conclusion"].truthy() ? "conclusion" : "state"].to_string());
    return join(states, " ");
  }
};

TEST_F(Daemon, StreamsALineWhileItsStepStillRuns) {
  const auto daemon = start_daemon();
  auto follower = follow_to_gate(submit());
  EXPECT_EQ(states(), "running");
  EXPECT_THAT(stoker({"status"}).output,
              HasSubstr("is serving: 1 of 1 slot(s) busy, 0 job(s) queued"));
  EXPECT_EQ(stoker({"logs", "1"}).output, follower.output());
  open_gate();
  EXPECT_EQ(follower.wait(), 0);
  EXPECT_EQ(follower.output(), box_.read("runner/jobs/local-1/job.log"));
  EXPECT_THAT(follower.output(), HasSubstr("Z done 3\n"));
  EXPECT_EQ(states(), "success");
}

TEST_F(Daemon, RunsAsManyJobsAtOnceAsItHasSlots) {
  const auto daemon = start_daemon({"--slots", "2", "--work-dir", "../elsewhere"});
  const auto first = follow_to_gate(submit());
  const auto second = follow_to_gate(submit());
  EXPECT_EQ(submit(), "3");
  EXPECT_EQ(states(), "running running queued");
  EXPECT_NE(worker_of_job(1), worker_of_job(2));
  for (const auto* workspace : {"elsewhere/project/project", "elsewhere/_slot2/project/project"})
    EXPECT_TRUE(platform::is_folder(box_.path() / workspace)) << workspace;

  EXPECT_EQ(stoker({"cancel", "1"}).output, "Job 1 is being cancelled.\n");
  const auto third = follow_to_gate("3");
  EXPECT_EQ(states(), "cancelled running running");
}

TEST_F(Daemon, CancelsQueuedAndRunningJobs) {
  const auto daemon = start_daemon();
  auto follower = follow_to_gate(submit());
  EXPECT_EQ(stoker({"cancel", submit()}).output, "Job 2 is cancelled.\n");
  EXPECT_EQ(stoker({"logs", "-f", "2"}).output,
            "Job 2 never ran. The job was cancelled on request.\n");
  EXPECT_EQ(stoker({"cancel", "1"}).exit_code, 0);
  EXPECT_EQ(follower.wait(), 0);
  EXPECT_THAT(follower.output(), HasSubstr("Z ##[error]The operation was canceled.\n"));
  EXPECT_THAT(follower.output(), HasSubstr("Z tidy 4\n"));
  EXPECT_EQ(states(), "cancelled cancelled");

  const auto unknown = stoker({"cancel", "9"});
  EXPECT_EQ(unknown.exit_code, 2);
  EXPECT_THAT(unknown.output, HasSubstr("there is no job 9"));
}

TEST_F(Daemon, DrainsAndKeepsQueuedJobsAndResultsForTheNextStart) {
  auto daemon = start_daemon();
  auto follower = follow_to_gate(submit());
  EXPECT_EQ(submit(), "2");
  auto drain = start({"drain", "--wait"});
  ASSERT_TRUE(drain.wait_for("is draining"));
  open_gate();
  EXPECT_EQ(drain.wait(), 0);
  EXPECT_EQ(daemon.wait(), 0);
  EXPECT_EQ(follower.wait(), 0);
  EXPECT_THAT(stoker({"status"}).output, HasSubstr("no daemon is running"));

  daemon = start_daemon({"--once"});
  const auto second = follow_to_gate("2");
  EXPECT_EQ(states(), "success running");
  EXPECT_EQ(stoker({"logs", "1"}).output, follower.output());
  open_gate();
  EXPECT_EQ(daemon.wait(), 0);
}

TEST_F(Daemon, TheFirstSignalDrainsAndTheSecondCancels) {
  auto daemon = start_daemon();
  auto follower = follow_to_gate(submit());
  send_signal("TERM", daemon);
  ASSERT_TRUE(daemon.wait_for("Draining"));
  EXPECT_EQ(states(), "running");
  send_signal("TERM", daemon);
  EXPECT_EQ(daemon.wait(), 0);
  EXPECT_EQ(follower.wait(), 0);
  EXPECT_THAT(follower.output(), HasSubstr("Z ##[error]The runner was stopped.\n"));
  EXPECT_THAT(follower.output(), HasSubstr("Z tidy 4\n"));
  EXPECT_THAT(box_.read("runner/logs/stoker.log"), HasSubstr("Finished local-1: cancelled"));
}

TEST_F(Daemon, DrainingCancelsAtItsDeadline) {
  auto daemon = start_daemon({"--drain-timeout", "100ms"});
  const auto follower = follow_to_gate(submit());
  EXPECT_EQ(stoker({"drain"}).exit_code, 0);
  EXPECT_EQ(daemon.wait(), 0);
  EXPECT_THAT(daemon.output(),
              HasSubstr("cancelled. The runner is stopping, and the job did not end within 100ms"));
}

TEST_F(Daemon, ANewDaemonAdoptsTheWorkersOfOneThatWasKilled) {
  auto daemon = start_daemon({"--slots", "2"});
  auto lost = follow_to_gate(submit());
  const auto other = follow_to_gate(submit());
  send_signal("KILL", daemon);
  EXPECT_EQ(lost.wait(), 1);
  EXPECT_THAT(lost.output(), HasSubstr("lost the daemon"));

  daemon = start_daemon();
  auto cancelled = follow_to_gate("2");
  EXPECT_EQ(stoker({"cancel", "2"}).exit_code, 0);
  EXPECT_EQ(cancelled.wait(), 0);
  auto follower = follow_to_gate("1");
  open_gate();
  EXPECT_EQ(follower.wait(), 0);
  EXPECT_EQ(states(), "success cancelled");
  EXPECT_EQ(follower.output().find("Z ready 2"), follower.output().rfind("Z ready 2"));
  EXPECT_THAT(follower.output(), HasSubstr("Z done 3\n"));
}

TEST_F(Daemon, AJobThatEndedWithNoDaemonKeepsItsResult) {
  auto daemon = start_daemon();
  const auto follower = follow_to_gate(submit());
  send_signal("KILL", daemon);
  open_gate();
  ASSERT_TRUE(wait_for_survivors());
  daemon = start_daemon();
  EXPECT_EQ(stoker({"logs", "-f", "1"}).exit_code, 0);
  EXPECT_EQ(states(), "success");
}

TEST_F(Daemon, AfterAWorkerIsKilledItsJobFailsItsProcessesEndAndTheHookRuns) {
  NOT_ON_WINDOWS("coreutils");
  box_.write("completed.sh", "echo \"hook for $GITHUB_JOB\"");
  const auto daemon = start_daemon(
      {"--slots", "2", "--share-ports", "true", "--hook-job-completed", "../completed.sh"});
  auto bystander = follow_to_gate(submit());
  write_job(R"~(
    steps:
      - run: (setsid env -i sleep 600 &); echo "ready $((1 + 1))"; sleep 600)~");
  auto follower = follow_to_gate(submit());
  kill(worker_of_job(2));
  EXPECT_EQ(follower.wait(), 0);
  EXPECT_THAT(follower.output(),
              HasSubstr("Z ##[error]The job's worker was killed by signal 9.\n"));
  EXPECT_THAT(follower.output(), HasSubstr("Z hook for t\n"));
  EXPECT_EQ(states(), "running failure");

  open_gate();
  EXPECT_EQ(bystander.wait(), 0);
  EXPECT_EQ(states(), "success failure");
  EXPECT_EQ(names_of_survivors(), Strings{"stoker"});
  EXPECT_EQ(shell("find ../runner/_work -path '*/_temp/*' -o -name _job"), "");
}

TEST_F(Daemon, AStepWithTheNameOfTheHooksDoesNotKeepItFromRunning) {
  box_.write("completed.sh", "echo \"hook for $GITHUB_JOB\"");
  const auto daemon = start_daemon({"--hook-job-completed", "../completed.sh"});
  write_job(
      R"~(steps: [{name: Complete runner, run: 'echo "ready $((1 + 1))"; exec sleep 600'}])~");
  auto follower = follow_to_gate(submit());
  kill(worker_of_job(1));
  EXPECT_EQ(follower.wait(), 0);
  EXPECT_THAT(follower.output(), HasSubstr("Z hook for t\n"));
}

TEST_F(Daemon, AJobWhoseWorkerAndDaemonBothDiedIsFailedNotRunAgain) {
  write_job("steps: [{run: exec puppet linger}]");
  auto daemon = start_daemon();
  EXPECT_EQ(submit(), "1");
  pass_gate();
  send_signal("KILL", daemon);
  kill(worker_of_job(1));
  daemon = start_daemon();
  const auto log = stoker({"logs", "-f", "1"}).output;
  EXPECT_THAT(log, HasSubstr("The job's worker ended before the job did"));
  if (is_fresh_pass()) {  // Its processes have ended with its machine.
    EXPECT_EQ(names_of_survivors(), Strings{"stoker"});
  } else {
    EXPECT_THAT(log, HasSubstr("Z Terminate orphan process: pid ("));
    EXPECT_THAT(log, HasSubstr(") (puppet)\n"));
  }
  EXPECT_EQ(states(), "failure");
}

TEST_F(Daemon, RotatesItsOwnLog) {
  const std::string full(std::size_t{8} * 1024 * 1024, 'x');
  box_.write("runner/logs/stoker.log", full);
  const auto daemon = start_daemon();
  EXPECT_EQ(stoker({"status"}).exit_code, 0);
  EXPECT_EQ(platform::size_of(box_.path() / "runner/logs/stoker.1.log"), full.size());
  EXPECT_EQ(split_lines(box_.read("runner/logs/stoker.log")).size(), 2U);  // With its isolation.
}

TEST_F(Daemon, AFolderHasOneDaemonAndSoHasAWorkFolder) {
  const auto daemon = start_daemon();
  const auto second = stoker({"start"});
  EXPECT_EQ(second.exit_code, 1);
  EXPECT_THAT(second.output,
              HasSubstr(concat("another stoker (pid ", daemon.pid(), ") is already using")));
  EXPECT_THAT(stoker({"start", "--dir", "../other", "--work-dir", "../runner/_work"}).output,
              HasSubstr("Give each daemon its own work_dir"));
  EXPECT_EQ(stoker({"status"}).exit_code, 0);
}

TEST_F(Daemon, APortHasOneDaemon) {
  const auto daemon = start_daemon();
  const auto port = parse_json(box_.read("runner/control.json"))["port"].to_string();
  EXPECT_THAT(stoker({"start", "--dir", "../other", "--control-port", port}).output,
              HasSubstr("cannot listen on"));
}

TEST_F(Daemon, TheControlApiNeedsTheTokenFromAnOwnerOnlyFile) {
  NOT_ON_WINDOWS("coreutils");
  REQUIRE_TOOL("curl");
  const auto daemon = start_daemon();
  EXPECT_EQ(shell("cd ../runner; stat -c %a . control.json queue.db"), "700\n600\n600");
  const auto control = parse_json(box_.read("runner/control.json"));
  const auto status_of = [&](std::string_view token, std::string_view path,
                             std::string_view options = "") {
    return shell(concat("curl -s -o /dev/null -w '%{http_code}' -H 'Authorization: Bearer ", token,
                        "' ", options, " http://127.0.0.1:", control["port"].to_string(), path));
  };
  const auto token = control["token"].to_string();
  EXPECT_EQ(status_of("wrong", "/v1/drain", "-X POST"), "401");
  EXPECT_EQ(status_of("", "/v1/status"), "401");
  EXPECT_EQ(status_of(token, "/v1/jobs/5/log"), "404");
  EXPECT_EQ(status_of(token, "/v1/absent"), "404");
  EXPECT_EQ(status_of(token, "/v1/runs", "-d '{not json'"), "400");
  EXPECT_EQ(status_of(token, "/v1/runs", R"(-d '{"format": 1}')"), "400");
  EXPECT_EQ(status_of(token, "/v1/status"), "200");
  EXPECT_THAT(stoker({"status"}).output, HasSubstr("is serving"));
}

TEST_F(Daemon, ASubmittedSecretLeavesTheDiskWhenItsRunEnds) {
  NOT_ON_WINDOWS("coreutils");
  const auto daemon = start_daemon();
  auto follower = follow_to_gate(submit({"--secret", "KEY=hunter2-value"}));
  const std::string count = "grep -rl --devices=skip hunter2-value ../runner | wc -l";
  EXPECT_NE(shell(count), "0");
  open_gate();
  EXPECT_EQ(follower.wait(), 0);
  EXPECT_EQ(shell(count), "0");
}

TEST_F(Daemon, SubmitCanFollowARunAndAWorkspaceIsKeptForItsOwner) {
  NOT_ON_WINDOWS("git");
  REQUIRE_TOOL("git");
  const auto daemon = start_daemon();
  write_job(
      R"(steps: [{run: 'echo "in ${PWD#"$STOKER_DIR"}"; test -e mark || { touch mark; exit 1; }'}])");
  shell("git init -q; git remote add origin https://example.com/first/app");
  EXPECT_EQ(stoker({"submit", "-f", "ci.yml"}).exit_code, 1);
  const auto again = stoker({"submit", "-f", "ci.yml"});
  EXPECT_EQ(again.exit_code, 0);
  EXPECT_THAT(again.output, HasSubstr("Z in /_work/app/app\n"));
  shell("git remote set-url origin https://example.com/second/app");
  const auto namesake = stoker({"submit", "-f", "ci.yml"});
  EXPECT_THAT(namesake.output, HasSubstr(is_fresh_pass() ? "Z in /_work/app/app\n"
                                                         : "Z in /_work/app@second/app\n"));

  EXPECT_EQ(stoker({"submit", "ci.yml", "--job", "absent"}).exit_code, 2);
  EXPECT_EQ(states(), "failure success failure");
}

TEST_F(Daemon, ADatabaseFromANewerVersionIsRefusedUntouched) {
  NOT_ON_WINDOWS("coreutils");
  REQUIRE_TOOL("python3");
  const auto before = shell(R"~(
    mkdir ../runner; cd ../runner
    python3 -c "import sqlite3; sqlite3.connect('queue.db').execute('PRAGMA user_version = 99')"
    sha256sum queue.db)~");
  const auto result = stoker({"start"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.output, HasSubstr("A newer stoker wrote it"));
  EXPECT_EQ(shell("cd ../runner; sha256sum queue.db"), before);
}

TEST_F(Daemon, SaysWhyItCannotPublishItsAddress) {
  box_.write("runner/control.json/in-the-way", "");
  const auto result = stoker({"start"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.output, HasSubstr("control.json"));
}

TEST_F(Daemon, SubmitFollowsARunToItsEndThoughTheDaemonThenStops) {
  auto daemon = start_daemon({"--once"});
  auto first = start({"submit", "-f", "ci.yml"});
  ASSERT_TRUE(first.wait_for("Z ready 2\n"));
  auto second = start({"submit", "-f", "ci.yml"});
  ASSERT_TRUE(second.wait_for("The daemon is draining"));
  ASSERT_TRUE(daemon.wait_for("Queued run 2"));
  open_gate();
  EXPECT_EQ(first.wait(), 0);
  EXPECT_EQ(second.wait(), 1);
  EXPECT_THAT(second.output(), HasSubstr("the daemon stopped before job 2 had run"));
}

TEST_F(Daemon, AFollowerThatLeavesIsLetGo) {
  auto daemon = start_daemon({"--log-level", "debug"});
  auto follower = follow_to_gate(submit());
  send_signal("KILL", follower);
  EXPECT_TRUE(daemon.wait_for("Answered GET /v1/jobs/1/log"));
}

TEST_F(Daemon, ASecondForcedCancelEndsAStuckWorker) {
  NOT_ON_WINDOWS("SIGSTOP");
  const auto daemon = start_daemon();
  auto follower = follow_to_gate(submit());
  shell(concat("kill -STOP ", worker_of_job(1)));
  for (int i = 0; i < 2; ++i) EXPECT_EQ(stoker({"cancel", "--force", "1"}).exit_code, 0);
  EXPECT_EQ(follower.wait(), 0);
  EXPECT_EQ(states(), "cancelled");
  EXPECT_EQ(names_of_survivors(), Strings{"stoker"});
}

TEST_F(Daemon, CleaningUpSparesAChildThatTheDaemonInherited) {
  NOT_ON_WINDOWS("coreutils");
  ON_HOST_ONLY("a step that can kill its worker");
  write_job("steps: [{run: kill -KILL $PPID}]");
  shell(R"(
    (sleep 600 > /dev/null 2>&1 & exec "$STOKER" start --once 2> "$BOX/gate") &
    exec 3< "$BOX/gate"; read <&3
    if "$STOKER" submit -f ci.yml; then exit 1; fi; wait)");
  EXPECT_THAT(box_.read("runner/jobs/local-1/job.log"), HasSubstr("killed by signal 9"));
  EXPECT_EQ(names_of_survivors(), Strings{"sleep"});
}

TEST_F(Daemon, ADamagedTicketFailsOnlyItsJobAndANewDatabaseKeepsOldJournalsApart) {
  auto daemon = start_daemon();
  const auto follower = follow_to_gate(submit());
  kill_survivors();
  box_.write("runner/jobs/local-1/ticket.json", "");
  daemon = start_daemon();
  EXPECT_EQ(stoker({"logs", "-f", "1"}).exit_code, 0);
  EXPECT_THAT(stoker({"jobs"}).output, HasSubstr("The job's ticket is damaged"));

  kill_survivors();
  for (const auto* file : {"queue.db", "queue.db-wal", "queue.db-shm"})
    ASSERT_TRUE(platform::remove_tree(box_.path() / "runner" / file));
  daemon = start_daemon();
  write_job("steps: [{run: 'true'}]");
  EXPECT_THAT(stoker({"submit", "-f", "ci.yml"}).output, Not(HasSubstr("ready")));
  const auto folders = *platform::list_directory(box_.path() / "runner/jobs");
  EXPECT_THAT(folders.back().filename().string(), HasSubstr("local-1.old-"));
  EXPECT_THAT(box_.read(folders.back() / "job.log"), HasSubstr("Z ready 2"));
}

TEST_F(Daemon, AJobWhoseWorkerWasNeverToldItIsStartedAfresh) {
  NOT_ON_WINDOWS("coreutils");
  auto first = start_daemon();
  const auto follower = follow_to_gate(submit());
  kill_survivors();
  // As if the daemon had been killed right after it stored the ticket.
  shell(R"~(
    cd "$STOKER_DIR/jobs/local-1"; rm job.log events.jsonl
    "$STOKER" worker . < /dev/null || sed -i "s/\"worker\":{[^}]*}/\"worker\":$(cat unstarted.json)/" ticket.json)~");
  const auto second = start_daemon();
  open_gate();
  EXPECT_THAT(stoker({"logs", "-f", "1"}).output, HasSubstr("Z done 3\n"));
  EXPECT_EQ(states(), "success");
}

}  // namespace
}  // namespace stoker::testing
