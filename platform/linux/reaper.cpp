#include "platform/linux/reaper.hpp"

#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>

#include "platform/linux/signal_watch.hpp"
#include "platform/process_id.hpp"

namespace stoker::platform {

namespace {

Usage usage_in(const rusage& figures) {
  const auto time = [](const timeval& value) {
    return std::chrono::seconds(value.tv_sec) + std::chrono::microseconds(value.tv_usec);
  };
  constexpr std::uint64_t kKibibyte = 1024;
  return {std::chrono::round<Duration>(time(figures.ru_utime) + time(figures.ru_stime)),
          kKibibyte * static_cast<std::uint64_t>(figures.ru_maxrss)};
}

}  // namespace

asio::io_context::id Reaper::id;

Reaper::Reaper(asio::io_context& context)
    : service(context), signals_(std::make_unique<asio::signal_set>(context)) {
  watch_signal(*signals_, SIGCHLD);
  wait();
}

std::shared_ptr<Reaper::Child> Reaper::watch(pid_t pid, Notifier& changed) {
  children_.remove_if([](const auto& child) { return child.expired(); });
  auto child = std::make_shared<Child>(Child{pid, changed});
  children_.push_back(child);
  return child;
}

void Reaper::wait() {
  signals_->async_wait([this](const boost::system::error_code& error, int) {
    if (error) return;
    collect();
    wait();
  });
}

void Reaper::collect() {
  int status = 0;
  rusage figures{};
  for (pid_t pid = 0; (pid = ::wait4(-1, &status, WNOHANG, &figures)) > 0;) {
    for (const auto& watched : children_) {
      const auto child = watched.lock();
      if (!child) continue;
      if (child->pid == pid && !child->exit_code) {
        child->exit_code =
            WIFSIGNALED(status) ? kSignalBase + WTERMSIG(status) : WEXITSTATUS(status);
        child->usage = usage_in(figures);
      }
      child->changed.notify();
    }
  }
}

}  // namespace stoker::platform
