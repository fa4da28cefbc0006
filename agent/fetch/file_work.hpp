#pragma once

#include "agent/fetch/archive.hpp"
#include "common/async/stop_token.hpp"

// File work that can take long. Each runs off the loop, and fails soon after a stop.
namespace stoker::fetch {

Task<Result<>> remove_off_loop(Path path, const StopToken& stop);
// As empty_directory().
Task<Result<>> empty_off_loop(Path directory, const StopToken& stop);
// One file, with its permissions.
Task<Result<>> copy_off_loop(Path from, Path to, const StopToken& stop);
// As unpack_archive(), in place of whatever is at `into`.
Task<Result<>> unpack_off_loop(Path archive, Path into, TopFolder top, const StopToken& stop);

}  // namespace stoker::fetch
