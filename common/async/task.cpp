#include "common/async/task.hpp"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <vector>

namespace stoker {

EventLoop::EventLoop() : context_(std::make_unique<asio::io_context>(1)) {}
EventLoop::~EventLoop() = default;

void EventLoop::run_until_done(Task<> task) {
  asio::co_spawn(*context_, std::move(task), [this](const std::exception_ptr& bug) {
    context_->stop();
    if (bug) std::rethrow_exception(bug);
  });
  context_->restart();
  context_->run();
}

void EventLoop::post(std::function<void()> work) {
  asio::post(*context_, std::move(work));
}

struct Notifier::Waiters {
  std::vector<std::weak_ptr<asio::steady_timer>> timers;
};

Notifier::Notifier() : waiters_(std::make_shared<Waiters>()) {}

Task<> Notifier::wait(Deadline deadline) {
  const auto executor = co_await asio::this_coro::executor;
  const auto timer = std::make_shared<asio::steady_timer>(executor, deadline);
  std::erase_if(waiters_->timers, [](const auto& other) { return other.expired(); });
  waiters_->timers.push_back(timer);
  boost::system::error_code woken;
  co_await timer->async_wait(asio::redirect_error(asio::use_awaitable, woken));
}

Task<> Notifier::wait_past(std::uint64_t seen) {
  if (count_ == seen) co_await wait();
}

void Notifier::notify() {
  ++count_;
  for (const auto& waiter : waiters_->timers) {
    if (const auto timer = waiter.lock()) timer->cancel();
  }
  waiters_->timers.clear();
}

}  // namespace stoker
