#include "agent/daemon/api/page_files.hpp"

#include <array>
#include <utility>

namespace stoker::daemon {

std::optional<std::string_view> find_page_file(std::string_view name) {
  static constexpr auto kFiles = std::to_array<std::pair<std::string_view, std::string_view>>({
#include "page_files.inc"
  });
  for (const auto& [known, content] : kFiles) {
    if (known == name) return content;
  }
  return std::nullopt;
}

}  // namespace stoker::daemon
