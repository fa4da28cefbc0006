#pragma once

#include "agent/executor/environment.hpp"
#include "agent/job/work_order.hpp"

namespace stoker::executor::fresh {

// Of the runner's variables, those that describe the machine, and those that the operator has
// named.
Environment clean_environment(const Environment& runners, const IsolationSettings& settings);

// The values of those that name a toolchain's folder, and of those that name something to be read.
Strings toolchain_folders_in(const Environment& environment);
Strings needed_files_in(const Environment& environment);

}  // namespace stoker::executor::fresh
