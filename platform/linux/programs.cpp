#include "platform/programs.hpp"

#include "common/text/text.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"

namespace stoker::platform {

std::optional<Path> find_program(std::string_view name, std::string_view search_path) {
  if (Path(name).is_absolute()) return is_file(name) ? std::optional<Path>(name) : std::nullopt;
  for (const auto folder : split(search_path, system().path_separator)) {
    if (folder.empty()) continue;
    if (auto candidate = Path(folder) / name; is_file(candidate)) return candidate;
  }
  return std::nullopt;
}

}  // namespace stoker::platform
