#pragma once

#include "agent/settings/settings.hpp"

// The settings job_user and gpus, and the limits, which need more than a value that can be read.
namespace stoker::daemon {

// Changes nothing.
Result<> check_confinement(const settings::Settings& settings);
// Both set the machine up, and pass the settings on to workers. The second needs the number of
// slots.
Result<> prepare_confinement(settings::Settings& settings);
Result<> prepare_slots(settings::Settings& settings);

}  // namespace stoker::daemon
