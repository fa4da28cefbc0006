#include "agent/executor/fresh/layer_limit.hpp"

#include <algorithm>

#include "agent/executor/fresh/layer_contents.hpp"
#include "agent/fetch/cache/free_space.hpp"
#include "common/async/off_loop.hpp"
#include "common/text/size.hpp"
#include "platform/health.hpp"

namespace stoker::executor::fresh {
namespace {

using namespace std::chrono_literals;

// The pause is what a fast disk would need to use up the room that is left.
constexpr std::uint64_t kBytesAMillisecond = 2'000'000;
constexpr Duration kShortestPause = 10ms;
constexpr Duration kLongestPause = 2s;
// Others may free as much as the job writes, so the disk alone does not tell.
constexpr Duration kLongestUnmeasured = 10s;

Duration pause_for(std::uint64_t room) {
  return std::clamp<Duration>(
      std::chrono::milliseconds(std::min<std::uint64_t>(room / kBytesAMillisecond, INT32_MAX)),
      kShortestPause, kLongestPause);
}

}  // namespace

Task<std::string> watch_layer(const Layout& layout, const WorkerSettings& settings,
                              StopToken& stop) {
  const auto limit = settings.isolation.layer_size;
  const auto disk = [&] {
    const auto space = platform::disk_space(layout.growing.front());
    return space ? *space : platform::DiskSpace();
  };
  const auto floor = fetch::floor_of(disk().total, settings.free_space_floor);
  const auto measure = [&] { return space_taken(layout.growing, stop); };
  std::uint64_t size = 0;
  auto free_then = disk().free;
  auto measured_at = Clock::now();
  while (!stop.stop_requested()) {
    const auto free = disk().free;
    const auto at_most = size + (free_then - std::min(free, free_then));
    const bool may_be_over =
        limit > 0 && (at_most > limit || Clock::now() > measured_at + kLongestUnmeasured);
    Duration spent{};
    if (may_be_over || (free < floor && free < free_then)) {
      const auto began = Clock::now();
      size = co_await off_loop(measure);
      free_then = free;
      measured_at = Clock::now();
      spent = std::chrono::ceil<Duration>(measured_at - began);
      if (limit > 0 && size > limit) {
        co_return concat(
            "The job has filled its layer: it has written more than ", format_size(limit),
            " to its home, temp and system. The runner's setting layer_size gives the limit.");
      }
      // A small layer is not what has filled the disk.
      if (free < floor && size > floor) {
        co_return concat("The job has filled its layer: it has written ", format_size(size),
                         " to its home, temp and system, and the disk has ", format_size(free),
                         " left.");
      }
    }
    auto room = free - std::min(free, floor);
    if (limit > 0) room = std::min(room, limit - std::min(limit, at_most));
    co_await stop.sleep(std::max(pause_for(room), spent));
  }
  co_return "";
}

}  // namespace stoker::executor::fresh
