#include "platform/job_limits.hpp"

#include <algorithm>

#include "platform/windows/job_object.hpp"

namespace stoker::platform {
namespace {

// Windows counts in ten-thousandths of all processors together.
bool cap_processor_time(HANDLE job, std::uint64_t thousandths) {
  constexpr std::uint64_t kAll = 10'000;
  const std::uint64_t processors =
      std::max<DWORD>(1, ::GetActiveProcessorCount(ALL_PROCESSOR_GROUPS));
  JOBOBJECT_CPU_RATE_CONTROL_INFORMATION rate{};
  rate.ControlFlags = JOB_OBJECT_CPU_RATE_CONTROL_ENABLE | JOB_OBJECT_CPU_RATE_CONTROL_HARD_CAP;
  rate.CpuRate =
      static_cast<DWORD>(std::clamp<std::uint64_t>(thousandths * 10 / processors, 1, kAll));
  return ::SetInformationJobObject(job, JobObjectCpuRateControlInformation, &rate, sizeof(rate)) !=
         0;
}

}  // namespace

Result<> check_job_limits(const JobLimits& limits) {
  if (limits.cpu == 0) return success();
  STOKER_LET(job, make_job_object());
  if (cap_processor_time(job.get(), limits.cpu)) return success();
  return cannot("limit a job's processor time").during("cpu_limit cannot be enforced");
}

Result<> check_equal_shares() {
  return machine_error("Windows shares it out by thread", "Set cpu_limit.");
}

Result<> prepare_job_limits(const JobLimits& /*limits*/, bool /*gives_equal_shares*/) {
  return success();
}

void tidy_job_limits() {}

// The Job Object lasts for as long as it has a process.
Result<> limit_self(std::string_view /*job*/, const JobLimits& limits) {
  STOKER_LET(job, make_job_object());
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION wanted{};
  auto& basic = wanted.BasicLimitInformation;
  if (limits.memory > 0) basic.LimitFlags |= JOB_OBJECT_LIMIT_JOB_MEMORY;
  if (limits.processes > 0) basic.LimitFlags |= JOB_OBJECT_LIMIT_ACTIVE_PROCESS;
  wanted.JobMemoryLimit = limits.memory;
  basic.ActiveProcessLimit = static_cast<DWORD>(limits.processes);
  if (!::SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &wanted,
                                 sizeof(wanted)) ||
      (limits.cpu > 0 && !cap_processor_time(job.get(), limits.cpu)) ||
      !::AssignProcessToJobObject(job.get(), ::GetCurrentProcess())) {
    return cannot("limit the job");
  }
  return success();
}

bool has_reached_process_limit() {
  return false;
}

}  // namespace stoker::platform
