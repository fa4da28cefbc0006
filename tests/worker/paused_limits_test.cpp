#include <gmock/gmock.h>

#include "agent/worker/state/cancellation.hpp"
#include "agent/worker/state/step_stop.hpp"

namespace stoker::worker {
namespace {

constexpr Duration kBriefLimit = std::chrono::milliseconds(1);
constexpr Duration kPastBriefLimit = std::chrono::milliseconds(20);

Task<> outwait_job_timeout(EventLoop& loop) {
  StopToken never;
  Cancellation cancellation{Duration()};
  cancellation.pause_timeout();
  TaskGroup limits(loop);
  limits.spawn(cancellation.watch(kBriefLimit));
  co_await never.sleep(kPastBriefLimit);
  EXPECT_FALSE(cancellation.requested());

  cancellation.resume_timeout(kPastBriefLimit);
  co_await cancellation.on_request().wait();
  EXPECT_TRUE(cancellation.is_timeout());
  cancellation.finish();
  co_await limits.join();
}

Task<> outwait_step_timeout(EventLoop& loop) {
  StopToken never;
  StepStop stop(loop);
  const auto deadline = after(std::chrono::hours(1));
  stop.time_out_at(deadline);
  stop.pause();
  stop.resume(std::chrono::hours(2));
  EXPECT_EQ(stop.deadline(), deadline + std::chrono::hours(2));
  co_await never.sleep(kPastBriefLimit);
  co_await stop.finish();
  EXPECT_FALSE(stop.cause());
}

TEST(PausedLimits, AJobsTimeoutWaitsAndThenStillComes) {
  EventLoop loop;
  loop.run(outwait_job_timeout(loop));
}

TEST(PausedLimits, AStepsDeadlineIsPutOff) {
  EventLoop loop;
  loop.run(outwait_step_timeout(loop));
}

}  // namespace
}  // namespace stoker::worker
