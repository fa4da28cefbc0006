#pragma once

#include "platform/machine.hpp"

namespace stoker::platform {

// For this process and all that it starts: the system can be read, and the rest as `mounts` say.
// It does nothing where there is no Landlock.
Result<> restrict_with_landlock(const std::vector<Mount>& mounts);

}  // namespace stoker::platform
