#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace stoker::source {

// "3.10.18" is {3, 10, 18}, so versions compare as they should.
using Version = std::vector<std::int64_t>;

std::optional<Version> parse_version(std::string_view text);
std::string format_version(const Version& version);

// "3", "3.x", "3.10", "3.10.*" or "3.10.4".
class VersionSpec {
 public:
  static std::optional<VersionSpec> parse(std::string_view text);

  [[nodiscard]] bool matches(const Version& version) const;
  // Without its wildcards.
  [[nodiscard]] std::string text() const { return format_version(prefix_); }

 private:
  explicit VersionSpec(Version prefix) : prefix_(std::move(prefix)) {}
  Version prefix_;
};

}  // namespace stoker::source
