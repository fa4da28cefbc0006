#pragma once

#include "common/async/stop_token.hpp"
#include "platform/path.hpp"

// What a job has written to its layer. These block.
namespace stoker::executor::fresh {

// A line for the log about what changed in the system's folders, or nothing. `changes` has a folder
// for each overlay, named for where it is mounted, with "@" for "/".
std::string describe_discarded(const Path& changes);

// What the files below these folders take on the disk.
std::uint64_t space_taken(const std::vector<Path>& folders, const StopToken& stop);

}  // namespace stoker::executor::fresh
