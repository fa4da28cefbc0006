#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "common/async/task.hpp"
#include "common/result.hpp"
#include "platform/path.hpp"

namespace stoker::platform {

// A Unix socket that stands in for another. Only Linux has it.
class SocketProxy {
 public:
  struct Verdict {
    std::string passed;   // To the other socket.
    std::string refusal;  // If there is one, the caller gets it, and nothing more is passed.
  };
  // Sees all that one caller sends. What comes back is passed on as it is.
  using Filter = std::function<Verdict(std::string_view bytes)>;

  // Whoever can reach `file` may call. It uses no loop yet, so a fork can be the one that serves.
  static Result<std::shared_ptr<SocketProxy>> listen(const Path& file);
  virtual ~SocketProxy() = default;

  // Once, and for as long as the process lives.
  virtual void serve(EventLoop& loop, const Path& other, std::function<Filter()> make_filter) = 0;
};

}  // namespace stoker::platform
