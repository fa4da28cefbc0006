#include <gmock/gmock.h>

#include "agent/queue/local/result_limits.hpp"
#include "agent/queue/local/scheduler.hpp"
#include "tests/support/results.hpp"
#include "tests/workflow/submissions.hpp"

namespace stoker::queue {
namespace {

class SchedulerLimits : public ::testing::Test {
 protected:
  // Gives the result as it was stored.
  JobResult end_next_with_output_of(std::size_t bytes) {
    const auto number = scheduler_->take()->value().number;
    JobResult result{.conclusion = Conclusion::success};
    result.outputs.set("o", std::string(bytes - 1, 'x'));
    EXPECT_TRUE(scheduler_->complete(number, true, result));
    return database_.job(number)->value().result.value();
  }

  history::Database database_ = history::Database::open(sqlite::Database::kInMemory).value();
  std::optional<Scheduler> scheduler_{std::in_place, database_, 0};
};

TEST_F(SchedulerLimits, AJobWithTooMuchOutputFailsAndKeepsNone) {
  constexpr std::size_t kLimit = std::size_t{1024} * 1024;
  ASSERT_TRUE(scheduler_->submit({workflow::submission_of("a: {RUN}\nb: {RUN}")}));
  const auto refused = end_next_with_output_of(kLimit + 1);
  EXPECT_EQ(refused.conclusion, Conclusion::failure);
  EXPECT_THAT(refused.reason, ::testing::HasSubstr("a job may have 1 MiB"));
  EXPECT_TRUE(refused.outputs.empty());
  EXPECT_EQ(end_next_with_output_of(kLimit).conclusion, Conclusion::success);
}

TEST(ResultLimits, ARunsOutputsCountTogether) {
  constexpr std::size_t kLimit = std::size_t{50} * 1024 * 1024;
  const JobResult result{.conclusion = Conclusion::success, .outputs = {{"a", "b"}}};
  EXPECT_EQ(within_limits(result, kLimit - 2).outputs.size(), 1U);
  const auto refused = within_limits(result, kLimit - 1);
  EXPECT_EQ(refused.conclusion, Conclusion::failure);
  EXPECT_THAT(refused.reason, ::testing::HasSubstr("50 MiB"));
}

TEST_F(SchedulerLimits, LongRunsThatTakeTurnsAreNotPlannedAgainForEachJob) {
  constexpr std::size_t kRuns = 18;
  std::string chain = "j0: {RUN}";
  for (int i = 1; i < 14; ++i) chain += concat("\nj", i, ": {needs: j", i - 1, ", RUN}");
  ASSERT_TRUE(scheduler_->submit(std::vector(kRuns, workflow::submission_of(chain))));
  for (std::size_t job = 0; job < kRuns * 10; ++job) end_next_with_output_of(2);
  // A run that was read again now could not be planned.
  ASSERT_TRUE(database_.connection().execute("UPDATE runs SET submission = 'damaged'"));
  for (std::size_t job = 0; job < kRuns * 4; ++job) end_next_with_output_of(2);
  for (std::int64_t run = 1; run <= std::int64_t{kRuns}; ++run)
    EXPECT_EQ(database_.run(run)->value().conclusion, Conclusion::success);
}

}  // namespace
}  // namespace stoker::queue
