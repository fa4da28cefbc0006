#pragma once

#include "agent/settings/settings.hpp"

// The settings job_user and memory_limit, which need more than a value that can be read.
namespace stoker::daemon {

// Changes nothing.
Result<> check_confinement(const settings::Settings& settings);
// Sets the machine up, and passes them on to workers.
Result<> prepare_confinement(settings::Settings& settings);

}  // namespace stoker::daemon
