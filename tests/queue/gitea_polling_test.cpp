#include <gtest/gtest.h>

#include "agent/queue/gitea/poll_schedule.hpp"
#include "agent/queue/gitea/task_stage.hpp"

namespace stoker::queue::gitea {
namespace {

using namespace std::chrono_literals;

constexpr Deadline kNoon = Deadline() + 12h;

TEST(GiteaPolling, DeclaresFirstAndWithNoRoomOnlyToBeSeen) {
  PollSchedule schedule;
  schedule.on_activity(kNoon);
  schedule.on_failure(kNoon, 5s);
  EXPECT_EQ(schedule.next(true).call, PollSchedule::Call::declare);
  EXPECT_EQ(schedule.next(false).due, kNoon + 5s);

  schedule.on_call(kNoon);
  schedule.on_answer(kNoon);
  EXPECT_EQ(schedule.next(true).call, PollSchedule::Call::fetch);
  EXPECT_LE(schedule.next(true).due, kNoon + 100ms);
  EXPECT_EQ(schedule.next(false).call, PollSchedule::Call::declare);
  EXPECT_EQ(schedule.next(false).due, kNoon + 30s);
}

TEST(GiteaPolling, ActivityBringsAPollForwardButNotDuringAnOutage) {
  PollSchedule schedule;
  schedule.on_call(kNoon);
  schedule.on_answer(kNoon);
  EXPECT_GE(schedule.next(true).due, kNoon + 1s);
  schedule.on_activity(kNoon);
  EXPECT_EQ(schedule.next(true).due, kNoon);

  schedule.on_failure(kNoon, 20s);
  schedule.on_activity(kNoon + 1s);
  EXPECT_EQ(schedule.next(true).due, kNoon + 20s);
}

TEST(GiteaPolling, NowAndThenClaimsToKnowNothing) {
  PollSchedule schedule;
  EXPECT_EQ(schedule.tasks_version(kNoon), "0");
  schedule.set_tasks_version("7");
  EXPECT_EQ(schedule.tasks_version(kNoon + 9s), "7");
  EXPECT_EQ(schedule.tasks_version(kNoon + 10s), "0");
  EXPECT_EQ(schedule.tasks_version(kNoon + 11s), "7");
  schedule.on_activity(kNoon + 12s);
  EXPECT_EQ(schedule.tasks_version(kNoon + 12s), "0");
}

TEST(GiteaTasks, AJobBeginsOnlyWhileItsTaskIsKnownToStand) {
  using enum remote::Claim::Standing;
  EXPECT_EQ(decide_start(unconfirmed, false), Start::wait);
  EXPECT_EQ(decide_start(unconfirmed, true), Start::leave);
  for (const bool is_draining : {false, true}) {
    EXPECT_EQ(decide_start(confirmed, is_draining), Start::offer);
    EXPECT_EQ(decide_start(cancelled, is_draining), Start::drop);
    EXPECT_EQ(decide_start(lost, is_draining), Start::drop);
  }
}

}  // namespace
}  // namespace stoker::queue::gitea
