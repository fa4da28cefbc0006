#pragma once

#include <cstdint>

#include "platform/path.hpp"

namespace stoker::platform {

// Its folder. Empty without cgroup v2.
Path cgroup_of(std::int64_t pid);

}  // namespace stoker::platform
