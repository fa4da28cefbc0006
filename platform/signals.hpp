#pragma once

#include <functional>
#include <memory>

namespace stoker {
class EventLoop;
}  // namespace stoker

namespace stoker::platform {

// While it lives, each request to stop (Ctrl-C, SIGTERM, a closed terminal) calls `on_stop`.
class StopSignals {
 public:
  StopSignals(EventLoop& loop, std::function<void()> on_stop);
  ~StopSignals();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace stoker::platform
