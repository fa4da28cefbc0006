#pragma once

#include "agent/fetch/context.hpp"

namespace stoker::fetch {

// Node.js of one major version, for actions. It takes the first there is of: the official runner's
// build, the tool cache, the runner's PATH, a download and conda-forge's build. If all that fails,
// any other version must do.
Task<Result<Path>> provide_node(const Context& context, int major);

}  // namespace stoker::fetch
