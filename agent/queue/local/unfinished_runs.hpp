#pragma once

#include "common/result.hpp"
#include "common/text/text.hpp"
#include "platform/path.hpp"

namespace stoker::queue {

// The keys of the runs in a daemon's database that have not ended. Any process may ask, whether or
// not the daemon runs. It blocks, and changes nothing.
Result<Strings> unfinished_runs_in(const Path& database);

}  // namespace stoker::queue
