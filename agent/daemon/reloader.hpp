#pragma once

#include "agent/daemon/history.hpp"
#include "platform/service_host.hpp"

namespace stoker::daemon {

// Puts a new daemon in this one's place, with the program and the settings as they are on disk now.
// To the jobs that is the same as a crash, which they do not notice.
class Reloader {
 public:
  // `arguments` are this daemon's own. With none, it cannot be succeeded.
  Reloader(EventLoop& loop, Supervisor& supervisor, History& history, platform::ServiceHost& host,
           Strings arguments)
      : loop_(loop),
        supervisor_(supervisor),
        history_(history),
        host_(host),
        arguments_(std::move(arguments)) {}

  // Asks the new program whether it could start.
  Task<Result<>> check();
  // Returns only if it fails. The daemon then drains.
  Task<> take_over();

 private:
  EventLoop& loop_;
  Supervisor& supervisor_;
  History& history_;
  platform::ServiceHost& host_;
  Strings arguments_;
};

}  // namespace stoker::daemon
