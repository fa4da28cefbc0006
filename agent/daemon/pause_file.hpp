#pragma once

#include <string>
#include <string_view>

#include "common/result.hpp"
#include "platform/path.hpp"

// What makes "stoker pause" outlast the daemon: a file in the runner's folder, with the reason.
namespace stoker::daemon {

// As the status has it. `note` is the operator's, and may be empty.
std::string describe_requested_pause(std::string_view note);

// Both block until the disk has it.
Result<> store_pause(const Path& directory, std::string_view note);
Result<> erase_pause(const Path& directory);
// Described as above. Empty if there is none.
std::string stored_pause(const Path& directory);

}  // namespace stoker::daemon
