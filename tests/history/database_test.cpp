#include "agent/history/database.hpp"

#include <gmock/gmock.h>

#include "common/text/text.hpp"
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

TEST(History, ANewDatabaseIsLaidOutAsTheFirstReleasesWas) {
  auto released = sqlite::Database::open(sqlite::Database::kInMemory).value();
  const auto dump = testing::Sandbox().read(testing::test_source("formats/1/queue.sql"));
  ASSERT_TRUE(released.run_script(dump.c_str()));
  auto made = Database::open(sqlite::Database::kInMemory).value();
  EXPECT_THAT(layout_of(released), ::testing::Contains(::testing::HasSubstr("jobs_by_state")));
  EXPECT_EQ(layout_of(made.connection()), layout_of(released));
  EXPECT_EQ(made.connection().query_integer("PRAGMA user_version").value(), 3);
}

TEST(History, AFormatFromBeforeTheFirstReleaseIsRefusedUntouched) {
  for (const int format : {1, 2}) {
    const testing::Sandbox box;
    const auto file = (box.path() / "queue.db").string();
    ASSERT_TRUE(sqlite::Database::open(file)->execute(concat("PRAGMA user_version = ", format)));
    const auto before = box.read("queue.db");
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
  EXPECT_EQ(database->recent_jobs(9)->size(), 3U);
  ASSERT_TRUE(database->prune("9999"));
  EXPECT_EQ(database->recent_jobs(9)->size(), 2U);
  EXPECT_FALSE(database->run(2)->has_value());
}

}  // namespace
}  // namespace stoker::history
