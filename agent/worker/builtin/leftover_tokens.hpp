#pragma once

#include "agent/executor/log.hpp"
#include "common/async/task.hpp"
#include "common/result.hpp"
#include "platform/path.hpp"

// Before version 6 a checkout keeps its token in the workspace, and its post stage may never run. A
// list beside the workspace says where, for whichever worker comes next.
namespace stoker::worker {

// Before the token is written.
Result<> note_token_in(const Path& workspace, const Path& checkout);

// For when none of a job's processes runs. With no list it does nothing, unless a worker has died:
// a power cut may have lost it.
Task<> remove_leftover_tokens(Path workspace, bool worker_has_died, executor::Log& log);

}  // namespace stoker::worker
