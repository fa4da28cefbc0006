#pragma once

#include <string>
#include <string_view>

#include "common/result.hpp"

// Secrets at rest. On Windows they are encrypted with DPAPI for this machine, so that a copy of the
// file is of no use elsewhere, while a service can read what an administrator stored. Linux has no
// such key, and there they stay as they are. On both, the file's permissions keep other users out.
namespace stoker::platform {

Result<std::string> seal_secret(std::string_view plain);
Result<std::string> unseal_secret(std::string_view sealed);

}  // namespace stoker::platform
