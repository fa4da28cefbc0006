#pragma once

#include "agent/cli/sources/job_source.hpp"

namespace stoker::cli {

// The jobs of the latest "stoker run"s.
std::unique_ptr<JobSource> open_kept_source(const Path& runner_folder);

}  // namespace stoker::cli
