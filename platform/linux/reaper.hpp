#pragma once

#include <sys/types.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <functional>
#include <list>
#include <optional>

#include "common/async/task.hpp"
#include "platform/usage.hpp"

namespace stoker::platform {

// Collects every child that ends, adopted ones too: left as zombies, they would look alive to a
// script that waits for its background process to go.
class Reaper : public asio::io_context::service {
 public:
  struct Child {
    pid_t pid;
    Notifier& changed;  // Notified when any child ends, as that may have been this one's last heir.
    std::optional<int> exit_code;
    Usage usage;  // Its own, and that of the descendants that were waited for.
    std::function<void(pid_t session, const Usage& usage)> on_orphan_end;
  };

  static asio::io_context::id id;  // NOLINT(readability-identifier-naming): Asio looks for it.

  // Call it before the first child starts.
  static Reaper& of(EventLoop& loop) { return asio::use_service<Reaper>(loop.context()); }
  explicit Reaper(asio::io_context& context);

  // The exit code is filled in for as long as the caller holds the result.
  std::shared_ptr<Child> watch(pid_t pid, Notifier& changed);

 private:
  void shutdown() override { signals_.reset(); }
  void wait();
  void collect();

  std::unique_ptr<asio::signal_set> signals_;
  std::list<std::weak_ptr<Child>> children_;
};

}  // namespace stoker::platform
