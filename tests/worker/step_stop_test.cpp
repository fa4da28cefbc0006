#include "agent/worker/state/step_stop.hpp"

#include <gtest/gtest.h>

namespace stoker::worker {
namespace {

Task<bool> answer_with(bool answer, StopToken& asked) {
  asked.request_stop();
  co_return answer;
}

TEST(StepStop, ADeadlineTriggersTheTokenAndTheFirstCauseStays) {
  EventLoop loop;
  StopToken job;
  StepStop stop(loop);
  stop.follow(job);
  stop.time_out_at(after(std::chrono::milliseconds(1)));
  loop.run(stop.token().wait());
  job.request_stop();
  EXPECT_EQ(stop.cause(), StopCause::timeout);
  stop.request(StopCause::misconduct);
  EXPECT_EQ(stop.cause(), StopCause::misconduct);
  loop.run(stop.finish());
}

TEST(StepStop, ACancellationEndsOnlyAStepThatIsNoLongerWanted) {
  for (const bool is_wanted : {false, true}) {
    EventLoop loop;
    StopToken job;
    StopToken asked;
    StepStop stop(loop);
    stop.follow(job, [&] { return answer_with(is_wanted, asked); });
    job.request_stop();
    loop.run(asked.wait());
    EXPECT_EQ(stop.token().stop_requested(), !is_wanted);
    loop.run(stop.finish());
  }
}

TEST(StepStop, AStepThatEndsInTimeHasNoCause) {
  EventLoop loop;
  StopToken job;
  StepStop stop(loop);
  stop.follow(job);
  stop.time_out_at(after(std::chrono::hours(1)));
  loop.run(stop.finish());
  job.request_stop();
  EXPECT_EQ(stop.cause(), std::nullopt);
}

}  // namespace
}  // namespace stoker::worker
