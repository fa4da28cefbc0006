// The daemon among stuck readers, stopped workers and lost files.
#include "platform/files.hpp"
#include "tests/e2e/harness.hpp"

namespace stoker::testing {
namespace {

class BadLuck : public EndToEnd {
 protected:
  void SetUp() override {
    NOT_ON_WINDOWS("signals and coreutils");
    write_job(R"~(steps: [{run: 'echo "ready $((1 + 1))"; exec puppet wait'}])~");
  }

  [[nodiscard]] Program start_daemon(Strings options = {}) const {
    options.insert(options.begin(), "start");
    auto daemon = start(options);
    daemon.wait_for("is serving");
    return daemon;
  }
  void begin_job(int number) const {
    EXPECT_EQ(stoker({"submit", "ci.yml"}).exit_code, 0);
    EXPECT_TRUE(start({"logs", "-f", concat(number)}).wait_for("Z ready 2\n"));
  }
  void crash(Program& daemon) const {
    send_signal("KILL", daemon);
    daemon.wait();
  }
  // Waits for it.
  [[nodiscard]] std::string outcome_of(int number) const {
    EXPECT_EQ(stoker({"logs", "-f", concat(number)}).exit_code, 0);
    const auto jobs = parse_json(stoker({"jobs", "--json"}).output);
    const auto& job = jobs.items().at(static_cast<std::size_t>(number - 1));
    return concat(job["conclusion"].to_string(), ": ", job["reason"].to_string());
  }
};

TEST_F(BadLuck, ADaemonWhoseOutputNobodyReadsServesOnAndStops) {
  REQUIRE_TOOL("python3");
  write_job("steps: [{run: 'true'}]");
  write("unread.py", R"(
    import contextlib, os, subprocess
    stoker = os.environ["STOKER"]
    reader, writer = os.pipe()
    daemon = subprocess.Popen([stoker, "start"], stdout=writer, stderr=writer)
    seen = b""
    while b"Isolation: " not in seen:
        seen += os.read(reader, 1)
    filler = os.open(f"/proc/self/fd/{writer}", os.O_WRONLY | os.O_NONBLOCK)
    with contextlib.suppress(BlockingIOError):
        while os.write(filler, b"x"):
            pass
    for words in ["submit", "-f", "ci.yml"], ["drain"]:
        subprocess.run([stoker, *words], check=True)
    assert daemon.wait() == 0)");
  shell("python3 unread.py");
  EXPECT_THAT(box_.read("runner/logs/stoker.log"), HasSubstr("Finished local-1: success"));
}

TEST_F(BadLuck, FollowersAndIdleConnectionsLeaveRoomForTheOthers) {
  REQUIRE_TOOL("python3");
  const auto daemon = start_daemon();
  begin_job(1);
  write("crowd.py", R"(
    import json, os, socket, subprocess
    control = json.load(open(os.environ["STOKER_DIR"] + "/control.json"))
    held = []
    def connect(text):
        held.append(socket.create_connection(("127.0.0.1", control["port"])))
        held[-1].sendall(text.encode())
        return held[-1]
    def head(line):
        return f"{line} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {control['token']}\r\n"
    def status(line):
        return connect(head(line) + "\r\n").recv(12, socket.MSG_WAITALL)[9:].decode()
    followers = [status("GET /v1/jobs/1/log?follow=true") for _ in range(260)]
    for _ in range(70):
        connect("")
        connect("GET /hea")
        connect(head("POST /v1/runs") + "Content-Length: 9\r\n\r\n{")
    print(sorted(set(followers)), status("GET /healthz"))
    for words in ["status"], ["logs", "1"], ["cancel", "1"]:
        subprocess.run([os.environ["STOKER"], *words], check=True, stdout=subprocess.DEVNULL)
    print(held[0].makefile("rb").read().endswith(b"\r\n0\r\n\r\n")))");
  EXPECT_EQ(shell("python3 crowd.py"), "['200', '503'] 200\nTrue");
}

TEST_F(BadLuck, StoppedWorkersLoseTheirSlotsWhoeverStartedThem) {
  const Strings options{"--slots", "4", "--cancel-timeout", "1s", "--cancel-grace", "100ms"};
  auto daemon = start_daemon(options);
  begin_job(1);
  write_job(R"~(
    timeout-minutes: 600
    steps: [{run: 'echo "ready $((1 + 1))"; exec puppet wait'}])~");
  begin_job(2);
  // With a fresh machine, the group has its keeper and the inside too.
  shell(concat("kill -STOP ", worker_of_job(1), " -", worker_of_job(2)));
  ASSERT_EQ(stoker({"cancel", "1"}).exit_code, 0);
  crash(daemon);
  shell(R"(touch -d '2 days ago' "$STOKER_DIR/jobs/local-2/ticket.json")");
  daemon = start_daemon(options);
  begin_job(3);
  shell(concat("kill -STOP ", worker_of_job(3)));
  ASSERT_EQ(stoker({"cancel", "3"}).exit_code, 0);
  // As if it had got stuck after its last word.
  begin_job(4);
  shell(concat("kill -STOP -", worker_of_job(4), R"~(
    echo '{"type": "job_ended", "time": "", "log_offset": 0, "result": {"conclusion": "success"}}' \
      >> "$STOKER_DIR/jobs/local-4/events.jsonl"; echo > "$STOKER_DIR/jobs/local-4/journal.bell")~"));

  const std::string killed = " Its worker did not respond, and was killed.";
  EXPECT_EQ(outcome_of(1), "cancelled: The job was cancelled on request." + killed);
  EXPECT_EQ(outcome_of(2),
            "cancelled: The job has exceeded the maximum execution time of 10h." + killed);
  EXPECT_EQ(outcome_of(3), "cancelled: The job was cancelled on request." + killed);
  EXPECT_EQ(outcome_of(4), "success: ");
  open_gate();
  ASSERT_EQ(stoker({"drain"}).exit_code, 0);
  EXPECT_EQ(daemon.wait(), 0);
  EXPECT_TRUE(wait_for_survivors());
}

TEST_F(BadLuck, ALostTicketOrAnOlderQueueRunsNoJobTwice) {
  auto daemon = start_daemon();
  const auto* back_up = R"(cd "$STOKER_DIR"; cp queue.db* "$BOX/out")";
  const auto* put_back = R"(cd "$STOKER_DIR"; rm queue.db*; cp "$BOX"/out/queue.db* .)";
  begin_job(1);
  ASSERT_EQ(stoker({"submit", "ci.yml"}).exit_code, 0);
  crash(daemon);
  shell(back_up);
  shell(R"(rm "$STOKER_DIR/jobs/local-1/ticket.json")");
  daemon = start_daemon();
  open_gate();
  EXPECT_EQ(outcome_of(1), "success: ");

  // The backup has the second job as queued.
  ASSERT_TRUE(start({"logs", "-f", "2"}).wait_for("Z ready 2\n"));
  crash(daemon);
  shell(put_back);
  daemon = start_daemon();
  open_gate();
  EXPECT_EQ(outcome_of(2), "success: ");
  EXPECT_EQ(shell(R"(cat "$STOKER_DIR"/jobs/*/job.log | grep -c "Z ready 2")"), "2");

  // And it knows nothing of a third, whose worker has gone and left a process.
  begin_job(3);
  crash(daemon);
  kill(worker_of_job(3));
  shell(put_back);
  daemon = start_daemon();
  EXPECT_THAT(outcome_of(2), HasSubstr("may have run already"));
  write_job("steps: [{run: 'true'}]");
  const auto next = stoker({"submit", "-f", "ci.yml"});
  EXPECT_EQ(next.exit_code, 0);
  EXPECT_THAT(next.output, Not(HasSubstr("ready")));
  EXPECT_THAT(names_of_survivors(), Not(::testing::Contains("puppet")));
}

TEST_F(BadLuck, AJobWhoseFolderAndTicketsCopyAreBothLostIsNotRunAgain) {
  auto daemon = start_daemon();
  begin_job(1);
  ASSERT_EQ(stoker({"jobs"}).exit_code, 0);  // It waits its turn behind what is being stored.
  crash(daemon);
  shell(R"(cd "$STOKER_DIR"; rm -r jobs/local-1 _work/_tickets)");
  daemon = start_daemon();
  EXPECT_THAT(outcome_of(1), HasSubstr("failure: The job's folder was lost"));
  EXPECT_THAT(stoker({"logs", "1"}).output, Not(HasSubstr("Z ready 2")));
  EXPECT_THAT(names_of_survivors(), Not(::testing::Contains("puppet")));
}

TEST_F(BadLuck, AClockThatWasSetForwardDoesNotCountAgainstAnAdoptedJob) {
  auto daemon = start_daemon();
  begin_job(1);
  crash(daemon);
  // All that was noted by the clock is then two days behind it.
  shell(R"~(cd "$STOKER_DIR"; touch -d '2 days ago' jobs/local-1/*
    note=_work/_tickets/local-1/clock; lead=$(cat $note); echo -n $((lead - 172800000)) > $note)~");
  daemon = start_daemon();
  ASSERT_TRUE(daemon.wait_for("Adopting local-1"));
  ASSERT_EQ(stoker({"jobs"}).exit_code, 0);
  open_gate();
  EXPECT_EQ(outcome_of(1), "success: ");
}

TEST_F(BadLuck, AReloadDoesNotNeedTheFolderThatRelativePathsCountFrom) {
  const auto folder = box_.path() / "out/gone";
  ASSERT_TRUE(platform::make_directory(folder));
  Program daemon(shell(R"(echo "$STOKER")"),
                 {"start", "--dir", "../../runner", "--work-dir", "../../elsewhere"}, folder,
                 stokers_environment());
  ASSERT_TRUE(daemon.wait_for("is serving"));
  shell(R"(mkdir "$BOX/out/deeper"; mv "$BOX/out/gone" "$BOX/out/deeper")");
  ASSERT_EQ(stoker({"reload"}).exit_code, 0) << daemon.output();
  shell(R"(rmdir "$BOX/out/deeper/gone")");
  ASSERT_EQ(stoker({"reload"}).exit_code, 0) << daemon.output();
  begin_job(1);
  EXPECT_TRUE(platform::is_folder(box_.path() / "elsewhere/project/project"));
}

}  // namespace
}  // namespace stoker::testing
