#pragma once

#include <string>
#include <string_view>

#include "agent/job/result.hpp"
#include "agent/job/work_order.hpp"

namespace stoker {

// Each is one line of JSON.
std::string encode(const WorkOrder& order);
Result<WorkOrder> decode_work_order(std::string_view text);

std::string encode(const JobResult& result);
Result<JobResult> decode_job_result(std::string_view text);

}  // namespace stoker
