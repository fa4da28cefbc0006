#include "platform/linux/reaper.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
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

// It stays a zombie, which still has its session. 0 if there is none.
pid_t next_ended_child() {
  siginfo_t ended{};
  return ::waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 ? ended.si_pid : 0;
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
  for (pid_t pid = 0; (pid = next_ended_child()) > 0;) {
    const pid_t session = ::getsid(pid);
    if (::wait4(pid, &status, WNOHANG, &figures) != pid) continue;
    const bool is_orphan = std::ranges::none_of(children_, [&](const auto& watched) {
      const auto child = watched.lock();
      return child && child->pid == pid;
    });
    for (const auto& watched : children_) {
      const auto child = watched.lock();
      if (!child) continue;
      if (child->pid == pid && !child->exit_code) {
        child->exit_code =
            WIFSIGNALED(status) ? kSignalBase + WTERMSIG(status) : WEXITSTATUS(status);
        child->usage = usage_in(figures);
      }
      if (is_orphan && child->on_orphan_end) child->on_orphan_end(session, usage_in(figures));
      child->changed.notify();
    }
  }
}

}  // namespace stoker::platform
