#pragma once

#include "common/result.hpp"
#include "common/text/text.hpp"
#include "platform/path.hpp"

namespace stoker::worker {

// The function hashFiles(). Empty if no file matches.
Result<std::string> hash_files(const Path& workspace, const Strings& arguments);

}  // namespace stoker::worker
