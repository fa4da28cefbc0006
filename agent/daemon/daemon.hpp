#pragma once

#include "agent/daemon/settings.hpp"
#include "platform/service_host.hpp"

namespace stoker::daemon {

// Serves the folder's queue until it has been told to stop and has drained. The first stop signal
// drains, the second cancels the running jobs, and the third cuts their clean-up short.
Result<> serve(const Settings& settings, bool once, platform::ServiceHost& host);

}  // namespace stoker::daemon
