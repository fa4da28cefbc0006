#include "agent/daemon/supervisor/pause.hpp"

#include <gmock/gmock.h>

namespace stoker::daemon {
namespace {

JobResult unfit_machine() {
  return {.reason = "No GPU.", .blames_machine = true};
}

TEST(FailureStreak, CountsOnlyWhatTheMachineFailsInARow) {
  FailureStreak streak(2);
  const Deadline now;
  EXPECT_FALSE(streak.note(unfit_machine(), now));
  EXPECT_FALSE(streak.note({Conclusion::failure}, now));
  EXPECT_FALSE(streak.note(unfit_machine(), now));
  EXPECT_FALSE(streak.note({Conclusion::cancelled}, now));
  EXPECT_TRUE(streak.note(unfit_machine(), now));
  // One that was running already proves nothing.
  EXPECT_FALSE(streak.note({Conclusion::success}, now));
  EXPECT_THAT(streak.trouble(), ::testing::EndsWith("The last: No GPU."));

  FailureStreak unlimited(0);
  EXPECT_FALSE(unlimited.note(unfit_machine(), now));
}

TEST(FailureStreak, PausesLongerEachTimeUntilAJobGetsThrough) {
  FailureStreak streak(1);
  Deadline now;
  for (const int minutes : {5, 10, 20, 40, 60, 60}) {
    ASSERT_TRUE(streak.note(unfit_machine(), now));
    EXPECT_FALSE(streak.expire(now));
    now += std::chrono::minutes(minutes);
    EXPECT_EQ(streak.end(), now);
    ASSERT_TRUE(streak.expire(now));
    EXPECT_EQ(streak.trouble(), "");
  }
  streak.note({Conclusion::success}, now);
  streak.note(unfit_machine(), now);
  EXPECT_EQ(streak.end(), now + std::chrono::minutes(5));
}

}  // namespace
}  // namespace stoker::daemon
