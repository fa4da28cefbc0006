#include "agent/cli/event/project_name.hpp"

#include <optional>

#include "common/crypto/crypto.hpp"
#include "common/text/text.hpp"
#include "platform/files.hpp"

namespace stoker::cli {
namespace {

// Each line is a name, a space and a path.
std::optional<std::string> first_claim_in(const Path& list, const std::string& name) {
  constexpr std::size_t kLargestNameList = std::size_t{16} << 20;
  const auto text = platform::read_file(list, kLargestNameList);
  if (!text) return std::nullopt;
  for (const auto line : split(*text, '\n')) {
    const auto claim = split_once(line, " ");
    if (claim && equals_ignoring_case(claim->before, name)) return std::string(claim->after);
  }
  return std::nullopt;
}

Result<> add_claim(const Path& list, const std::string& line) {
  STOKER_LET(file, platform::File::open(list, platform::File::Mode::append_private));
  STOKER_TRY(file.write(line));
  return platform::share_with_folder_owner(list);
}

}  // namespace

std::string claim_project_name(const Path& list, const std::string& name, const Path& root) {
  const auto place = replace_all(root.string(), "\n", " ");
  auto holder = first_claim_in(list, name);
  // Where nothing can be written, nothing is shared either.
  if (!holder && add_claim(list, concat(name, " ", place, "\n")))
    holder = first_claim_in(list, name);
  if (!holder || *holder == place) return name;
  return concat(name, "-", sha256_hex(place).substr(0, 8));
}

}  // namespace stoker::cli
