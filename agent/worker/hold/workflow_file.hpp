#pragma once

#include <optional>
#include <string>

#include "agent/job/gateway.hpp"
#include "agent/job/job.hpp"

// The job's workflow as its user has it now. A fresh machine cannot see the project.
namespace stoker::worker {

// Nothing if it is not a file of the project's. The gateway is null on the real machine.
Task<Result<std::optional<std::string>>> workflow_as_it_is_now(const Job& job, Gateway* gateway,
                                                               StopToken& stop);

// `job` must outlive them.
Gateway::Services workflow_file_services(const Job& job);

}  // namespace stoker::worker
