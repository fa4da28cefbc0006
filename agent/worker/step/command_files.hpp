#pragma once

#include "agent/worker/step/running_step.hpp"

// The files behind GITHUB_ENV, GITHUB_PATH, GITHUB_OUTPUT, GITHUB_STATE and GITHUB_STEP_SUMMARY.
namespace stoker::worker {

Result<> create_command_files(const RunningStep& step);
// A file that cannot be used fails the step. The others still count.
void apply_command_files(RunningStep& step);

// Steps may not set it: it would inject code into every later node action.
bool is_blocked_variable(std::string_view name);

}  // namespace stoker::worker
