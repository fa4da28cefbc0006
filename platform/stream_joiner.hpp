#pragma once

#include "common/result.hpp"
#include "platform/path.hpp"

namespace stoker::platform {

// Sees that `file` is a small program that needs no library and that anybody may run. It becomes
// the program that its arguments name, with standard error on standard output. False if there is
// none for this processor, or the file system runs no programs.
Result<bool> provide_stream_joiner(const Path& file);

}  // namespace stoker::platform
