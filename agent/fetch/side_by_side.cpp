#include "agent/fetch/side_by_side.hpp"

#include "common/async/task_group.hpp"

namespace stoker::fetch {
namespace {

constexpr std::size_t kMostAtOnce = 4;

Task<> take_turns(std::size_t& next, std::size_t count, const IndexedWork& work,
                  Result<>& outcome) {
  while (next < count && outcome) {
    const auto index = next++;
    const auto done = co_await work(index);
    if (outcome) outcome = done;
  }
}

}  // namespace

Task<Result<>> side_by_side(EventLoop& loop, std::size_t count, const IndexedWork& work) {
  std::size_t next = 0;
  Result<> outcome;
  TaskGroup tasks(loop);
  for (std::size_t i = 0; i < std::min(count, kMostAtOnce); ++i)
    tasks.spawn(take_turns(next, count, work, outcome));
  co_await tasks.join();
  co_return outcome;
}

}  // namespace stoker::fetch
