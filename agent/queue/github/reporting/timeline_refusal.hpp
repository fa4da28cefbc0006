#pragma once

#include "agent/queue/github/protocol.hpp"

namespace stoker::queue::github {

// Enterprise Server's older jobs report through timelines, which stoker does not do. It speaks just
// enough of that to fail such a job with the reason, so that it is not left hanging.
bool is_timeline_job(const Value& message);
Task<> refuse_timeline_job(const Protocol& protocol, Value message);

}  // namespace stoker::queue::github
