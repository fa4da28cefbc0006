#include "agent/daemon/api/page_files.hpp"

#include <array>
#include <utility>

namespace stoker::daemon {

std::optional<std::string> find_page_file(std::string_view name) {
  static constexpr auto kPieces = std::to_array<std::pair<std::string_view, std::string_view>>({
#include "page_files.inc"
  });
  std::string content;
  for (const auto& [file, piece] : kPieces) {
    if (file == name) content += piece;
  }
  if (content.empty()) return std::nullopt;
  return content;
}

}  // namespace stoker::daemon
