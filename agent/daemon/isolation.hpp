#pragma once

#include "agent/settings/settings.hpp"
#include "platform/isolation_probe.hpp"

namespace stoker::daemon {

// Null under "isolation: host". The work folder must exist, and the process have one thread.
std::unique_ptr<platform::IsolationProbe> probe_isolation(const WorkerSettings& settings);

// "host", or the level's name.
std::string_view isolation_name(const IsolationSettings& isolation);
// As "Set up job" has it.
std::string describe_isolation(const IsolationSettings& isolation);

}  // namespace stoker::daemon
