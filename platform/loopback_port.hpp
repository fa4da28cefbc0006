#pragma once

#include <cstdint>

#include "common/result.hpp"

namespace stoker::platform {

// A socket that listens on 127.0.0.1. The caller closes it, or gives it to an event loop.
struct LoopbackPort {
  std::intptr_t socket = 0;
  std::uint16_t number = 0;
};

// It needs no event loop, so it can be made before a machine is. It then stays on the real
// machine's loopback, whatever network the new one has.
Result<LoopbackPort> listen_on_loopback();

}  // namespace stoker::platform
