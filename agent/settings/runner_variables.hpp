#pragma once

#include <string>
#include <vector>

#include "common/ordered_map.hpp"

namespace stoker::settings {

struct IgnoredVariable {
  std::string name;
  std::string advice;

  [[nodiscard]] std::string warning() const;
};

// Those in `environment` that steer actions/runner, and do nothing here.
std::vector<IgnoredVariable> ignored_variables(const StringMap& environment);

}  // namespace stoker::settings
