#pragma once

#include "common/text/text.hpp"

namespace stoker {

inline constexpr std::string_view kStepDebugSwitch = "ACTIONS_STEP_DEBUG";

// These are secrets in name only. Masking one would hide every "true" in the log.
inline bool is_debug_switch(std::string_view name) {
  return equals_ignoring_case(name, kStepDebugSwitch) ||
         equals_ignoring_case(name, "ACTIONS_RUNNER_DEBUG");
}

}  // namespace stoker
