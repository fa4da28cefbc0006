#pragma once

#include "agent/executor/fresh/layout.hpp"
#include "agent/worker/requests.hpp"

namespace stoker::worker {

// The outside's own services. Progress is a Request for the first, and a line of the log for the
// next two.
inline constexpr const char* kRequests = "machine.requests";
inline constexpr const char* kEndOrphans = "machine.end_orphans";
inline constexpr const char* kCloseCache = "machine.close_cache";
inline constexpr const char* kDone = "machine.done";

// What a worker does while its job runs in a fresh machine. False if the inside has died.
Task<bool> serve_machine(EventLoop& loop, platform::Machine& machine, const WorkOrder& order,
                         const executor::fresh::Layout& layout, const Environment& runners,
                         fetch::Cache& shared_cache, RequestWatch& requests);

}  // namespace stoker::worker
