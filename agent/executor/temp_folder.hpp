#pragma once

#include "common/result.hpp"
#include "platform/path.hpp"

namespace stoker::executor {

// RUNNER_TEMP has the umask's mode, as under the official runner. Its scripts hold secrets, so the
// folder above it is closed to this machine's other accounts.
Result<> make_temp(const Path& temp);

}  // namespace stoker::executor
