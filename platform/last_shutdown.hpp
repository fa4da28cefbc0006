#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace stoker::platform {

struct MomentOfBoot {
  std::string boot;         // As boot_id() had it.
  std::int64_t second = 0;  // Since 1970.
};

// The boot before this one, and when the system was last shut down in order. If that boot ended in
// a crash, the time lies before its start. Only Windows says.
std::optional<MomentOfBoot> last_shutdown();

}  // namespace stoker::platform
