#pragma once

#include <optional>
#include <string_view>

#include "platform/path.hpp"

namespace stoker::platform {

// Finds `name` as a shell would in the folders of `search_path`, a value like PATH's.
// On Windows "bash" is never the launcher of WSL, and Git's is found though it is not on the path.
std::optional<Path> find_program(std::string_view name, std::string_view search_path);

}  // namespace stoker::platform
