#pragma once

#include "agent/cli/sources/job_source.hpp"

namespace stoker::cli {

// What a daemon has left in its folder: queue.db and the journals. It changes neither.
Result<std::unique_ptr<JobSource>> open_database_source(const Path& directory);

}  // namespace stoker::cli
