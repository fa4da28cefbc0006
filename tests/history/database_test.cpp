#include "agent/history/database.hpp"

#include <gmock/gmock.h>

#include "agent/history/step_times.hpp"
#include "common/text/text.hpp"
#include "platform/secrets.hpp"
#include "tests/support/files.hpp"
#include "tests/support/results.hpp"

namespace stoker::history {
namespace {

// Its tables, columns and indexes.
Strings layout_of(sqlite::Database& database) {
  Strings layout;
  const auto listed = database.query(
      "SELECT m.name, c.name, c.type, c.\"notnull\", c.pk FROM sqlite_master m, "
      "pragma_table_info(m.name) c UNION ALL "
      "SELECT m.name, c.name, m.sql, 0, c.seqno FROM sqlite_master m, pragma_index_info(m.name) c "
      "ORDER BY 1, 2",
      {}, [&](const sqlite::Row& row) {
        layout.push_back(
            join(Strings{row.text(0), row.text(1), row.text(2), row.text(3), row.text(4)}, " "));
      });
  EXPECT_TRUE(listed);
  return layout;
}

// The first release's sample, with a job of each kind of server and one whose result is damaged.
class ReleasedHistory : public ::testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::copy(testing::test_source("formats/1/jobs"), box_.path() / "jobs",
                          std::filesystem::copy_options::recursive);
    auto released = sqlite::Database::open(file_).value();
    ASSERT_TRUE(
        released.run_script(box_.read(testing::test_source("formats/1/queue.sql")).c_str()));
    // Windows seals it.
    std::string submission;
    ASSERT_TRUE(released.query("SELECT submission FROM runs WHERE number = 2", {},
                               [&](const sqlite::Row& row) { submission = row.text(0); }));
    ASSERT_TRUE(released.execute("UPDATE runs SET submission = ? WHERE number = 2",
                                 {platform::seal_secret(submission).value()}));
    ASSERT_TRUE(released.run_script(R"(
      INSERT INTO runs (key) VALUES ('https://hub.invalid/octo/app 77 1'), ('http://tea.invalid/git/demo/lib 5 1');
      INSERT INTO jobs (run, key, job_id, name, state, result, queued_at, assignment, origin) VALUES
        (3, 'a', 't', 't', 'completed', '{"conclusion":"success"}', '2026', 'github-1', 'https://hub.invalid/octo/app'),
        (4, 'b', 't', 't', 'completed', '{"conclu', '2026', 'gitea-1', 'http://tea.invalid/git/demo/lib'))"));
  }

  static void expect_whole(Database& database) {
    Strings seen;
    const auto jobs = database.find_jobs({}).value();
    for (const auto& job : jobs) {
      const auto& [repository, workflow, branch, sha, event, actor] = job.details;
      seen.push_back(join(Strings{job.name, repository, workflow, branch, sha, event, actor,
                                  concat(job.slot), job.url},
                          "|"));
    }
    EXPECT_THAT(seen, ::testing::ElementsAre(
                          "failed|||||||1|", "queued|local/project|b.yml|main||push|root|0|",
                          "t|octo/app||||||0|https://hub.invalid/octo/app/actions/runs/77",
                          "t|demo/lib||||||0|"));
    const auto failed = database.timed_jobs({.conclusion = "failure"}).value();
    ASSERT_EQ(failed.size(), 2U);
    EXPECT_EQ(failed[0].record.result.value().diagnosis.value().step, "Boil");
    EXPECT_THAT(encode_step_times(failed[0].steps), ::testing::StartsWith("592 Set up job\n"));
    EXPECT_EQ(failed[1].record.number, 4);
  }

  testing::Sandbox box_;
  std::string file_ = (box_.path() / "queue.db").string();
};

TEST_F(ReleasedHistory, IsBroughtUpToDateWithWhatWasStored) {
  for (int opening = 0; opening < 2; ++opening) {
    auto opened = Database::open(file_).value();
    expect_whole(opened);
    auto made = Database::open(sqlite::Database::kInMemory).value();
    EXPECT_EQ(layout_of(opened.connection()), layout_of(made.connection()));
    EXPECT_EQ(opened.connection().query_integer("PRAGMA user_version").value(), 4);
    EXPECT_EQ(opened.connection().query_integer("SELECT count(*) FROM claims").value(), 1);
    EXPECT_EQ(opened.last_job_number().value(), 4);
  }
}

TEST_F(ReleasedHistory, IsReadWholeAndLeftAsItIs) {
  const auto before = box_.read("queue.db");
  {
    auto opened = Database::open_to_read(file_).value();
    expect_whole(opened);
  }
  EXPECT_TRUE(box_.read("queue.db") == before);
}

TEST(History, OneToThrowAwayHasTheSameColumns) {
  const auto columns_of = [](Database database) {
    Strings columns;
    EXPECT_TRUE(database.connection().query(
        "SELECT m.name || '.' || c.name FROM sqlite_master m, pragma_table_info(m.name) c "
        "WHERE m.name != 'sqlite_sequence' ORDER BY 1",
        {}, [&](const sqlite::Row& row) { columns.push_back(row.text(0)); }));
    return columns;
  };
  const auto columns = columns_of(Database::throw_away().value());
  EXPECT_THAT(columns, ::testing::Contains("jobs.workflow"));
  EXPECT_EQ(columns, columns_of(Database::open(sqlite::Database::kInMemory).value()));
}

TEST(History, AFormatFromBeforeTheFirstReleaseIsRefusedUntouched) {
  for (const int format : {1, 2}) {
    const testing::Sandbox box;
    const auto file = (box.path() / "queue.db").string();
    ASSERT_TRUE(sqlite::Database::open(file)->execute(concat("PRAGMA user_version = ", format)));
    const auto before = box.read("queue.db");
    EXPECT_FALSE(Database::open_to_read(file));
    const auto refused = Database::open(file);
    ASSERT_FALSE(refused);
    EXPECT_THAT(refused.error().one_line(),
                ::testing::HasSubstr(concat("queue.db is in format ", format, ", from before")));
    EXPECT_TRUE(box.read("queue.db") == before);
  }
}

TEST(History, ForgetsOnlyRunsThatHaveEndedLongEnoughAgo) {
  auto database = Database::open(sqlite::Database::kInMemory);
  for (const auto* id : {"a1", "a2", "b1"})
    ASSERT_TRUE(database->note_begin({.assignment = id}, {id, 1}));
  for (const auto* id : {"a1", "b1"}) ASSERT_TRUE(database->note_end(id, {}));
  ASSERT_TRUE(database->prune("2000"));
  EXPECT_EQ(database->find_jobs({})->size(), 3U);
  ASSERT_TRUE(database->prune("9999"));
  EXPECT_EQ(database->find_jobs({})->size(), 2U);
  EXPECT_FALSE(database->run(2)->has_value());
}

}  // namespace
}  // namespace stoker::history
