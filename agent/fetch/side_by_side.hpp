#pragma once

#include "common/async/task.hpp"
#include "common/result.hpp"

namespace stoker::fetch {

using IndexedWork = std::function<Task<Result<>>(std::size_t index)>;

// Does `work` for each index below `count`, a few at a time. Gives the first failure, after which
// no more are begun.
Task<Result<>> side_by_side(EventLoop& loop, std::size_t count, const IndexedWork& work);

}  // namespace stoker::fetch
