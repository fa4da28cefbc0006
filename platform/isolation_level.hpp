#pragma once

#include <cstdint>

namespace stoker::platform {

// What this machine lets a job's fresh one be made of.
enum class IsolationLevel : std::uint8_t {
  basic,     // No namespaces: Landlock, where there is that.
  rootless,  // A user namespace that has the one account.
  full,      // A user namespace with a root of its own, and the system under a layer.
};

}  // namespace stoker::platform
