#include <gmock/gmock.h>

#include <algorithm>
#include <future>
#include <stdexcept>
#include <thread>

#include "common/async/off_loop.hpp"
#include "common/async/task_group.hpp"

namespace stoker {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

// Lets every task that is ready run first.
Task<> let_others_run() {
  Notifier never;
  co_await never.wait(Clock::now());
}

Task<> count_once_stopped(StopToken& stop, int& count) {
  co_await stop.wait();
  co_await let_others_run();
  ++count;
}

Task<> ask_to_stop(StopToken& stop) {
  co_await let_others_run();
  stop.request_stop();
}

TEST(StopToken, CallsEachLivingCallbackOnce) {
  StopToken stop;
  std::vector<int> calls;
  std::optional<StopCallback> ended_by_first;
  const StopCallback first(&stop, [&] {
    calls.push_back(1);
    ended_by_first.reset();
  });
  ended_by_first.emplace(&stop, [&] { calls.push_back(2); });
  {
    const StopCallback gone(&stop, [&] { calls.push_back(3); });
  }
  const StopCallback without_token(nullptr, [&] { calls.push_back(4); });
  stop.request_stop();
  stop.request_stop();
  const StopCallback late(&stop, [&] { calls.push_back(5); });
  EXPECT_THAT(calls, ElementsAre(1, 5));
}

TEST(StopToken, StopsItsChildrenAndNotItsParent) {
  StopToken parent;
  StopToken child(&parent);
  const StopToken sibling(&parent);
  child.request_stop();
  EXPECT_FALSE(parent.stop_requested() || sibling.stop_requested());
  parent.request_stop();
  EXPECT_TRUE(sibling.stop_requested());
  EXPECT_TRUE(StopToken(&parent).stop_requested());
}

TEST(StopToken, CutsASleepShort) {
  EventLoop loop;
  StopToken stop;
  EXPECT_TRUE(loop.run(stop.sleep(1ms)));
  TaskGroup tasks(loop);
  tasks.spawn(ask_to_stop(stop));
  EXPECT_FALSE(loop.run(stop.sleep(24h)));
  EXPECT_FALSE(loop.run(stop.sleep(24h)));
  loop.run(tasks.join());
}

TEST(TaskGroup, CancelReturnsWhenEveryTaskHasEnded) {
  EventLoop loop;
  TaskGroup tasks(loop);
  int ended = 0;
  for (int i = 0; i < 3; ++i) tasks.spawn(count_once_stopped(tasks.stop_token(), ended));
  loop.run(tasks.join(after(1ms)));
  EXPECT_EQ(ended, 0);
  loop.run(tasks.cancel());
  EXPECT_EQ(ended, 3);
}

TEST(TaskGroup, StopsWithItsParent) {
  EventLoop loop;
  StopToken parent;
  TaskGroup tasks(loop, &parent);
  int ended = 0;
  tasks.spawn(count_once_stopped(tasks.stop_token(), ended));
  tasks.spawn(ask_to_stop(parent));
  loop.run(tasks.join());
  EXPECT_EQ(ended, 1);
}

void abandon_a_task() {
  EventLoop loop;
  TaskGroup tasks(loop);
  tasks.spawn(tasks.stop_token().wait());
}

TEST(TaskGroupDeathTest, EndsTheProgramIfDestroyedUnderATask) {
  EXPECT_DEATH(abandon_a_task(), "destroyed under its tasks");
}

TEST(OffLoop, TheLoopGoesOnWhileWorkBlocks) {
  EventLoop loop;
  std::promise<int> from_the_loop;
  auto answer = from_the_loop.get_future();
  const auto block = [&] {
    loop.post([&] { from_the_loop.set_value(7); });
    return std::make_unique<int>(answer.get());
  };
  EXPECT_EQ(*loop.run(off_loop(block)), 7);
}

TEST(OffLoop, PassesAnExceptionToItsCaller) {
  EventLoop loop;
  const auto bug = [] { throw std::logic_error("a bug"); };
  EXPECT_THROW(loop.run(off_loop(bug)), std::logic_error);
}

TEST(Strand, RunsOneCallAtATimeInOrder) {
  EventLoop loop;
  Strand strand;
  TaskGroup tasks(loop);
  std::vector<int> order;
  for (int i = 0; i < 20; ++i) {
    tasks.spawn(strand.run([&order, i] {
      order.push_back(2 * i);
      std::this_thread::yield();
      order.push_back(2 * i + 1);
    }));
  }
  loop.run(tasks.join());
  ASSERT_EQ(order.size(), 40U);
  EXPECT_TRUE(std::ranges::is_sorted(order));
}

TEST(Strand, GoesOnAfterACallHasThrown) {
  EventLoop loop;
  Strand strand;
  const auto bug = [] { throw std::logic_error("a bug"); };
  EXPECT_THROW(loop.run(strand.run(bug)), std::logic_error);
  EXPECT_EQ(loop.run(strand.run([] { return 7; })), 7);
}

}  // namespace
}  // namespace stoker
