#include "agent/fetch/tools/version_spec.hpp"

#include "common/text/text.hpp"

namespace stoker::fetch {

std::optional<Version> parse_version(std::string_view text) {
  Version version;
  for (const auto part : split(text, '.')) {
    const auto number = parse_integer(part);
    if (!number || *number < 0) return std::nullopt;
    version.push_back(*number);
  }
  return version;
}

std::string format_version(const Version& version) {
  Strings parts;
  for (const auto number : version) parts.push_back(std::to_string(number));
  return join(parts, ".");
}

}  // namespace stoker::fetch
