#pragma once

#include <cstdint>
#include <string_view>

#include "common/result.hpp"

// Limits for each job: a cgroup beside the daemon's on Linux, and a Job Object on Windows.
namespace stoker::platform {

// Each is 0 for no limit.
struct JobLimits {
  std::uint64_t memory = 0;
  std::uint64_t cpu = 0;  // In thousandths of a processor.
  std::uint64_t processes = 0;

  [[nodiscard]] bool any() const { return memory > 0 || cpu > 0 || processes > 0; }
};

// A systemd unit sets this if it takes back every controller when its daemon ends.
inline constexpr std::string_view kFreesCgroupVariable = "STOKER_FREES_CGROUP";

// For the daemon. The first two change nothing. An error names the setting.
Result<> check_job_limits(const JobLimits& limits);
// Whether jobs can be given equal shares of processor time, at no cost to other programs.
Result<> check_equal_shares();
// Jobs that an earlier daemon started get back what they have lost of their limits.
Result<> prepare_job_limits(const JobLimits& limits, bool gives_equal_shares);
// Removes what ended jobs have left of theirs.
void tidy_job_limits();

// For a worker: it and all that it starts share the limits.
Result<> limit_self(std::string_view job, const JobLimits& limits);
// After that. Windows does not say.
bool has_reached_process_limit();

}  // namespace stoker::platform
