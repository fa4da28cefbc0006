#pragma once

#include "common/async/stop_token.hpp"
#include "common/result.hpp"
#include "common/text/text.hpp"
#include "platform/path.hpp"

namespace stoker::fetch {

// Copies a folder that stands in for an action, in place of whatever is at `to`. It leaves out .git
// and the private paths, and links stay links.
Task<Result<>> copy_action_folder(Path from, Path to, const Strings& private_paths,
                                  const StopToken& stop);

}  // namespace stoker::fetch
