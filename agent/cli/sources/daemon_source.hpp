#pragma once

#include "agent/cli/daemon_client.hpp"
#include "agent/cli/sources/job_source.hpp"

namespace stoker::cli {

std::unique_ptr<JobSource> daemon_source(DaemonClient client);

}  // namespace stoker::cli
