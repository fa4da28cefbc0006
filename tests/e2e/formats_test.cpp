#include "tests/e2e/harness.hpp"

namespace stoker::testing {
namespace {

// tests/formats/ has a runner's folder as each released format left it. Add samples; change none.
// Their keys were made for them, and open nothing.
class Formats : public EndToEnd {
 protected:
  void SetUp() override {
    NOT_ON_WINDOWS("coreutils, and its secrets are sealed to one machine");
    REQUIRE_TOOL("python3");
    shell(concat("cp -R '", test_source("formats/1").string(), "' \"$STOKER_DIR\""));
    shell(R"~(
      cd "$STOKER_DIR"
      for dump in queue.sql store/*.sql; do
        python3 -c 'import sqlite3, sys; sqlite3.connect(sys.argv[1][:-3] + "db").executescript(open(sys.argv[1]).read())' $dump
      done)~");
  }
};

TEST_F(Formats, AFolderOfTheFirstReleaseOpensWhole) {
  auto daemon = start({"start", "--history-retention", "0"});
  ASSERT_TRUE(daemon.wait_for("is serving"));
  EXPECT_THAT(
      stoker({"status"}).output,
      ::testing::ContainsRegex("hub of http://127.0.0.1:1/octo/app.*tea of http://127.0.0.1:1"));
  EXPECT_THAT(stoker({"why", "1"}).output, HasSubstr("KeyError: sample"));
  EXPECT_THAT(stoker({"jobs", "1"}).output, ::testing::ContainsRegex("failure .* Boil"));
  EXPECT_EQ(stoker({"logs", "1"}).output, box_.read("runner/jobs/local-1/job.log"));
  EXPECT_THAT(stoker({"logs", "-f", "2"}).output, HasSubstr("Z queued with ***\n"));
  EXPECT_THAT(stoker({"artifacts", "notes", "--extract", "out"}).output,
              HasSubstr("Extracted 1 file(s)"));
}

TEST_F(Formats, ATicketFromANewerVersionIsRefusedUntouched) {
  shell(R"~(
    cd "$STOKER_DIR"; sed -i 's/"format":1/"format":99/' jobs/local-1/ticket.json; cp -R jobs/local-1 jobs/local-2
    python3 -c 'import sqlite3; sqlite3.connect("queue.db").executescript("UPDATE jobs SET state = \"running\" WHERE number = 2")')~");
  const auto refused = stoker({"start"});
  EXPECT_EQ(refused.exit_code, 1);
  EXPECT_THAT(refused.output, HasSubstr("newer"));
  shell(R"(diff -r "$STOKER_DIR"/jobs/local-{1,2})");
}

}  // namespace
}  // namespace stoker::testing
