#pragma once

#include <optional>
#include <string>

namespace stoker::daemon {

// Lowers `slots` to what this process has the descriptors for, and gives a warning if it did.
std::optional<std::string> fit_slots_to_descriptors(int& slots);

}  // namespace stoker::daemon
