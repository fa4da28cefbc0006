#pragma once

#include <vector>

#include "agent/queue/lease.hpp"
#include "agent/queue/remote/state_file.hpp"

// A job that is over at GitHub may still be cleaning up when the next one is acquired. Its record
// is then set aside, so that a later daemon still knows whose slot and workspace are in use.
namespace stoker::queue::github {

// The id that a job's record names. It becomes a path, so a damaged one is an error.
Result<std::string> assignment_in(const Value& record);

// `folder` is the registration's, and `id` the assignment's.
Result<> set_record_aside(const Path& folder, std::string_view id);
remote::StateFile record_set_aside(const Path& folder, std::string_view id);
// Such jobs as an earlier daemon left them. Nothing more of them is told to GitHub.
Result<std::vector<LeasePtr>> resume_abandoned_jobs(const Path& folder, const SlotPermit& permit);

}  // namespace stoker::queue::github
