#pragma once

#include <filesystem>

namespace stoker {

// Its narrow strings are UTF-8 on every system.
using Path = std::filesystem::path;

}  // namespace stoker
