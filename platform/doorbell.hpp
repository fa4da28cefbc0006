#pragma once

#include <functional>
#include <memory>

#include "common/result.hpp"
#include "platform/path.hpp"

namespace stoker {
class EventLoop;
}  // namespace stoker

namespace stoker::platform {

// Lets one process wake another that it knows only by a path. Rings carry no data and may merge,
// and one that nobody hears may be lost: after listen(), look once for whatever it announces.
class Doorbell {
 public:
  // Either side may come first.
  static Result<std::unique_ptr<Doorbell>> open(EventLoop& loop, const Path& path);
  virtual ~Doorbell() = default;

  // Never blocks.
  virtual void ring() = 0;
  virtual void listen(std::function<void()> on_ring) = 0;
};

}  // namespace stoker::platform
