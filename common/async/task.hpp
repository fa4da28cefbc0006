#pragma once

// Coroutines without Asio's cancellation or its `||`: a task checks its own state in a loop and
// sleeps on a Notifier in between. No wake-up is lost, because all tasks share one thread.
//
// g++ 12 destroys an aggregate or a capturing lambda twice if it is a temporary inside a co_await
// expression. Name such a value first. Lambdas that capture only by reference are safe.

#include <utility>  // Boost 1.81's awaitable.hpp needs it first.

#include <boost/asio/awaitable.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>

#include "common/time.hpp"

namespace boost::asio {
class io_context;
}  // namespace boost::asio

namespace stoker {

namespace asio = boost::asio;

template <class T = void>
using Task = asio::awaitable<T>;

class EventLoop {
 public:
  EventLoop();
  ~EventLoop();

  // Runs the loop until `task` has ended.
  template <class T>
  T run(Task<T> task) {
    if constexpr (std::is_void_v<T>) {
      run_until_done(std::move(task));
    } else {
      std::unique_ptr<T> result;
      run_until_done(store(std::move(task), result));
      return std::move(*result);
    }
  }

  // Calls `work` on the loop, after whatever is running now. Any thread may call this.
  void post(std::function<void()> work);
  asio::io_context& context() { return *context_; }

 private:
  template <class T>
  static Task<> store(Task<T> task, std::unique_ptr<T>& result) {
    result = std::make_unique<T>(co_await std::move(task));
  }
  void run_until_done(Task<> task);

  std::unique_ptr<asio::io_context> context_;
};

// A condition variable for tasks.
class Notifier {
 public:
  Notifier();

  // Returns after the next notify(), or at the deadline.
  Task<> wait(Deadline deadline = kNever);
  void notify();

  // For a task that awaits something else between looking and waiting: take the count before
  // looking, and this returns at once if there has been a notify() since.
  [[nodiscard]] std::uint64_t count() const { return count_; }
  Task<> wait_past(std::uint64_t seen);

 private:
  std::uint64_t count_ = 0;
  struct Waiters;
  std::shared_ptr<Waiters> waiters_;
};

}  // namespace stoker
