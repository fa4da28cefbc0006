#pragma once

#include <memory>

#include "common/log.hpp"

namespace stoker::daemon {

// Passes the daemon's log on from another thread, because nobody may be reading: Ctrl-S, a pager or
// a stuck log shipper must not hold up the loop. What does not fit is left out, and counted.
class LogRelay {
 public:
  explicit LogRelay(log::Mirror destination, std::size_t most_bytes = std::size_t{1024} * 1024);
  LogRelay(const LogRelay&) = delete;
  LogRelay& operator=(const LogRelay&) = delete;
  ~LogRelay();

  // It never blocks, and may outlive the relay.
  [[nodiscard]] log::Mirror entrance() const;
  // Waits a moment at most. False if something is still to be passed on.
  bool flush();

 private:
  struct Backlog;
  std::shared_ptr<Backlog> backlog_;
};

}  // namespace stoker::daemon
