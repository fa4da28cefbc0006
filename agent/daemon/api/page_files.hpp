#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace stoker::daemon {

// A file of page/, as it was when the program was built.
std::optional<std::string> find_page_file(std::string_view name);

}  // namespace stoker::daemon
