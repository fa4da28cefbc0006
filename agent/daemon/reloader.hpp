#pragma once

#include "agent/daemon/recorder.hpp"
#include "agent/daemon/supervisor/host.hpp"
#include "platform/service_host.hpp"

namespace stoker::daemon {

// Puts a new daemon in this one's place, with the program and the settings as they are on disk now.
// To the jobs that is the same as a crash, which they do not notice.
class Reloader {
 public:
  // `arguments` are this daemon's own. With none, it cannot be succeeded.
  Reloader(EventLoop& loop, Supervisor& supervisor, const Host& host, Recorder& recorder,
           platform::ServiceHost& service, Strings arguments)
      : loop_(loop),
        supervisor_(supervisor),
        host_(host),
        recorder_(recorder),
        service_(service),
        arguments_(std::move(arguments)) {}

  // Asks the new program whether it could start.
  Task<Result<>> check();
  // Returns only if it fails. The daemon then drains.
  Task<> take_over();

 private:
  EventLoop& loop_;
  Supervisor& supervisor_;
  const Host& host_;
  Recorder& recorder_;
  platform::ServiceHost& service_;
  Strings arguments_;
};

}  // namespace stoker::daemon
