#pragma once

#include "common/async/stop_token.hpp"
#include "common/result.hpp"
#include "common/text/text.hpp"
#include "platform/path.hpp"

namespace stoker::worker {

// The function hashFiles(). Empty if no file matches. It blocks, and fails soon after a stop.
Result<std::string> hash_files(const Path& workspace, const Strings& arguments,
                               const StopToken& stop = StopToken());

}  // namespace stoker::worker
