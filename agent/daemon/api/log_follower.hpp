#pragma once

#include "agent/daemon/supervisor/supervisor.hpp"
#include "agent/history/history.hpp"

namespace stoker::daemon {

// Takes whole lines of a log. False means that it wants no more. It is given no lines whenever
// the follower has woken and caught up.
using LogSink = std::function<Task<bool>(std::string_view lines)>;

// Passes on what a job has logged, from the byte `offset` on. With `follow` it goes on, at the
// sink's own pace, until the job has a result. The job never waits for it.
Task<Result<>> stream_log(history::History& history, const Supervisor& supervisor,
                          const Path& jobs_directory, std::int64_t job, bool follow,
                          const LogSink& sink, std::uint64_t offset = 0);

}  // namespace stoker::daemon
