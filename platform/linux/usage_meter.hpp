#pragma once

#include <boost/asio/steady_timer.hpp>
#include <functional>
#include <memory>
#include <vector>

#include "common/async/task.hpp"
#include "platform/linux/proc_table.hpp"
#include "platform/usage.hpp"

namespace stoker::platform {

// What waiting for a tree's first process does not tell: the memory of all its processes at once,
// which is sampled, and the cost of those that are still there. A short program is never sampled.
class UsageMeter : public std::enable_shared_from_this<UsageMeter> {
 public:
  using Members = std::function<std::vector<ProcStatus>()>;

  static std::shared_ptr<UsageMeter> start(EventLoop& loop, Members members);
  UsageMeter(EventLoop& loop, Members members);

  void add_orphan(const Usage& ended) { usage_ += ended; }
  // To be added to the first process's, once that has ended.
  [[nodiscard]] Usage total() const;

 private:
  void sample_after(Clock::duration pause);

  asio::steady_timer timer_;
  Members members_;
  Deadline start_ = Clock::now();
  Usage usage_;
};

}  // namespace stoker::platform
