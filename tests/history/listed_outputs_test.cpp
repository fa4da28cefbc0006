#include <gmock/gmock.h>

#include "agent/history/database.hpp"
#include "tests/support/results.hpp"

namespace stoker::history {
namespace {

TEST(History, AListHasTheOutputsOfTheLatestJobsAsFarAsThereIsRoom) {
  auto database = Database::open(sqlite::Database::kInMemory).value();
  for (const auto size : {10U, 2'200'000U, 2'200'000U}) {
    const auto id = concat("job-", database.count(JobState::completed).value());
    ASSERT_TRUE(database.note_begin({.assignment = id}, "run"));
    ASSERT_TRUE(database.note_end(id, {.outputs = {{"o", std::string(size, 'x')}}}));
  }
  const auto listed = database.find_jobs({}).value();
  std::string seen;
  for (const auto& job : listed)
    seen +=
        concat(job.number, job.lacks_outputs ? "-" : "+", job.result.value().outputs.size(), " ");
  EXPECT_EQ(seen, "1+1 2-0 3+1 ");
  EXPECT_EQ(database.job(2)->value().result.value().outputs.size(), 1U);
  EXPECT_EQ(database.jobs_after(1, 2)->at(0).number, 3);
}

}  // namespace
}  // namespace stoker::history
