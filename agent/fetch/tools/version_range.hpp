#pragma once

#include "agent/fetch/tools/version_spec.hpp"

namespace stoker::fetch {

// A version that may come before its release: "3.13.0-rc.1".
struct Release {
  Version numbers;
  std::string stage;  // "rc.1", or empty.

  static std::optional<Release> parse(std::string_view text);
  [[nodiscard]] std::string text() const;
  bool operator<(const Release& other) const;
};

// What the setup actions take: "3", "3.x", "3.10.4", ">=3.9 <3.12", "~3.10", "^3.9", "3.9 - 3.11",
// "3.9 || 3.11", and for Python "3.14-dev" and "3.14.0-rc.1".
class VersionRange {
 public:
  static std::optional<VersionRange> parse(std::string_view text, bool allows_prereleases = false);

  [[nodiscard]] bool matches(const Release& release) const;
  [[nodiscard]] bool may_match_series(std::int64_t major, std::int64_t minor) const;
  // Such as ">=3.9.0,<3.12.0". Equal ranges give equal texts.
  [[nodiscard]] std::string for_conda() const;
  [[nodiscard]] bool allows_prereleases() const { return allows_prereleases_; }

  // From `least`, up to but without `limit`, which is empty if there is none.
  struct Interval {
    Version least{0, 0, 0};
    Version limit;
  };

 private:
  std::vector<Interval> intervals_;
  std::string stage_;  // If one prerelease is named.
  bool allows_prereleases_ = false;
};

}  // namespace stoker::fetch
