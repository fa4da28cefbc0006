#pragma once

#include "agent/cli/command.hpp"
#include "agent/journal/holds.hpp"

namespace stoker {
class EventLoop;
}

namespace stoker::cli {

// The one that the operand JOB names: a job's number, or the name that its log gives. It may be the
// daemon's, or that of a "stoker run" with the same --dir.
Result<journal::HeldJob> find_held_job(const Arguments& arguments, EventLoop& loop);

}  // namespace stoker::cli
