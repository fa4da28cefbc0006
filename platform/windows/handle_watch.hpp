#pragma once

#include <functional>
#include <memory>

#include "platform/windows/win32.hpp"

namespace boost::asio {
class io_context;  // NOLINT(readability-identifier-naming)
}

namespace stoker::platform {

// While it lives, calls `on_signal` on the loop when a process has ended or an event is set.
class HandleWatch {
 public:
  enum class Times : std::uint8_t { once, always };

  HandleWatch() = default;
  HandleWatch(boost::asio::io_context& context, Handle handle, Times times,
              std::function<void()> on_signal);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace stoker::platform
