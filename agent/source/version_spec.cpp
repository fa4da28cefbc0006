#include "agent/source/version_spec.hpp"

#include <algorithm>

#include "common/text.hpp"

namespace stoker::source {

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

std::optional<VersionSpec> VersionSpec::parse(std::string_view text) {
  text = trim(text);
  while (text.ends_with(".x") || text.ends_with(".X") || text.ends_with(".*"))
    text.remove_suffix(2);
  auto prefix = parse_version(text);
  if (!prefix) return std::nullopt;
  return VersionSpec(std::move(*prefix));
}

bool VersionSpec::matches(const Version& version) const {
  return std::ranges::mismatch(prefix_, version).in1 == prefix_.end();
}

}  // namespace stoker::source
