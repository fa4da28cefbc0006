#pragma once

#include "common/async/task.hpp"

namespace stoker {

namespace detail {
Task<> call_on_a_thread(const std::function<void()>& work);
}  // namespace detail

// The one way to make a call that would stall the loop: hashing, copying, unpacking, deleting,
// syncing, SQLite. Each has a thread to itself for as long as it takes, so none waits behind
// another. Work that can take long is given a StopToken, and looks at it as it goes.
template <class Work>
Task<std::invoke_result_t<Work>> off_loop(Work work) {
  using Outcome = std::invoke_result_t<Work>;
  if constexpr (std::is_void_v<Outcome>) {
    const std::function<void()> call = std::ref(work);
    co_await detail::call_on_a_thread(call);
  } else {
    std::unique_ptr<Outcome> outcome;
    const std::function<void()> call = [&] { outcome = std::make_unique<Outcome>(work()); };
    co_await detail::call_on_a_thread(call);
    co_return std::move(*outcome);
  }
}

// off_loop() for calls that share something, such as a database: one at a time, in order.
class Strand {
 public:
  // Going to a thread and back takes longer than work that never waits for a disk.
  enum class Place : std::uint8_t { off_loop, on_loop };

  Strand() = default;
  explicit Strand(Place place) : place_(place) {}

  template <class Work>
  Task<std::invoke_result_t<Work>> run(Work work) {
    if (place_ == Place::on_loop) co_return work();
    const auto ticket = issued_++;
    while (served_ != ticket) co_await next_.wait();
    const Turn turn{*this};
    co_return co_await off_loop(std::ref(work));
  }

 private:
  struct Turn {
    Strand& strand;
    ~Turn() {
      ++strand.served_;
      strand.next_.notify();
    }
  };

  Place place_ = Place::off_loop;
  std::uint64_t issued_ = 0;
  std::uint64_t served_ = 0;
  Notifier next_;
};

}  // namespace stoker
