#pragma once

#include "agent/cli/doctor/findings.hpp"
#include "agent/cli/options/runner_inputs.hpp"

namespace stoker::cli::doctor {

// The version that GitHub is told, if the folder has a runner there.
Findings check_runner_version(const settings::Settings& settings, const RunnerInputs& inputs);

}  // namespace stoker::cli::doctor
