#pragma once

#include "platform/process.hpp"
#include "platform/windows/win32.hpp"

namespace stoker::platform {

// Reads a tree's two pipes until they end. It keeps itself alive after discard(), because a
// background process would fail on writing to a closed pipe.
class OutputPump {
 public:
  static std::shared_ptr<OutputPump> start(EventLoop& loop, Handle out, Handle error,
                                           OutputHandler handler, Notifier& changed);
  virtual ~OutputPump() = default;

  // Passes on what is there now.
  virtual void drain() = 0;
  // Neither the handler nor the notifier is used again.
  virtual void discard() = 0;
  [[nodiscard]] virtual bool closed() const = 0;
};

}  // namespace stoker::platform
