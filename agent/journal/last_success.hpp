#pragma once

#include "agent/journal/job_folder.hpp"

namespace stoker::journal {

// The log of the same job's last successful run, if there is one. The daemon puts it there before
// it starts the worker, and it goes when the job ends.
inline Path last_success_log(const JobFolder& folder) {
  return folder.path() / "last-success.log";
}

}  // namespace stoker::journal
