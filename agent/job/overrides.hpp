#pragma once

#include "common/ordered_map.hpp"

namespace stoker {

// How whoever submitted a job wants it to differ from what its workflow says. No server sets these.
struct Overrides {
  Strings skipped_steps;     // See agent/job/step_patterns.hpp.
  StringMap action_folders;  // By "owner/name", with or without "/path" and "@ref".
  bool is_offline = false;   // stoker asks no server, and makes do with what it has kept.

  [[nodiscard]] bool empty() const {
    return skipped_steps.empty() && action_folders.empty() && !is_offline;
  }
};

}  // namespace stoker
