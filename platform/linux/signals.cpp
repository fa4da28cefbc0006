#include "platform/signals.hpp"

#include <boost/asio/io_context.hpp>
#include <csignal>

#include "common/async/task.hpp"
#include "platform/linux/signal_watch.hpp"

namespace stoker::platform {
namespace {

struct sigaction action_of(int number) {
  struct sigaction action{};
  ::sigaction(number, nullptr, &action);
  return action;
}

}  // namespace

void watch_signal(asio::signal_set& signals, int number) {
  signals.add(number);
  auto action = action_of(number);
  action.sa_flags |= SA_RESTART;
  ::sigaction(number, &action, nullptr);
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, number);
  ::pthread_sigmask(SIG_UNBLOCK, &one, nullptr);
}

struct StopSignals::State : std::enable_shared_from_this<State> {
  State(EventLoop& loop, std::function<void()> handler)
      : signals(loop.context()), on_stop(std::move(handler)) {}

  void wait() {
    signals.async_wait([weak = weak_from_this()](const boost::system::error_code& error, int) {
      const auto self = weak.lock();
      if (error || !self) return;
      self->on_stop();
      self->wait();
    });
  }

  asio::signal_set signals;
  std::function<void()> on_stop;
};

StopSignals::StopSignals(EventLoop& loop, std::function<void()> on_stop)
    : state_(std::make_shared<State>(loop, std::move(on_stop))) {
  watch_signal(state_->signals, SIGINT);
  watch_signal(state_->signals, SIGTERM);
  // Under nohup a closed terminal is meant to change nothing.
  if (action_of(SIGHUP).sa_handler != SIG_IGN) watch_signal(state_->signals, SIGHUP);
  state_->wait();
}

StopSignals::~StopSignals() = default;

}  // namespace stoker::platform
