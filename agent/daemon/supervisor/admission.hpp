#pragma once

#include "agent/settings/settings.hpp"

namespace stoker::daemon {

// Why the operator's allow-lists turn a job away. Empty if they do not.
std::string objection_to(const Job& job, const settings::AdmissionSettings& settings);

}  // namespace stoker::daemon
