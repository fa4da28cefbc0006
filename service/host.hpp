#pragma once

#include <functional>

#include "common/result.hpp"
#include "platform/service_host.hpp"

namespace stoker::service {

using Daemon = std::function<Result<>(platform::ServiceHost&)>;

// Runs the daemon with whatever started this process for its host. The Windows service manager
// passes `service_name`; systemd is known by its variables, which this takes out of the
// environment. A request to stop arrives through platform::StopSignals. An error of Fault::input is
// one that starting again cannot mend.
Result<> run_hosted(std::string_view service_name, const Daemon& daemon);

}  // namespace stoker::service
