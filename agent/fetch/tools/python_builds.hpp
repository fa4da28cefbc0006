#pragma once

#include "agent/fetch/tools/python.hpp"

namespace stoker::fetch {

// Fetches a Python that this machine lacks, once: from GitHub if it has a build for the system that
// the job's steps run on, and else from conda-forge. It is in the cache, and only to be read.
Task<Result<Python>> obtain_python_build(const Context& context, const PythonRequest& request);

}  // namespace stoker::fetch
