#include "platform/memory_limit.hpp"

#include "platform/windows/job_object.hpp"

namespace stoker::platform {

Result<> check_memory_limits() {
  return success();
}

Result<> prepare_memory_limits() {
  return success();
}

void tidy_memory_limits() {}

// The Job Object lasts for as long as it has a process.
Result<> limit_own_memory(std::string_view /*job*/, std::uint64_t bytes) {
  STOKER_LET(job, make_job_object());
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_JOB_MEMORY;
  limits.JobMemoryLimit = bytes;
  if (!::SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits,
                                 sizeof(limits)) ||
      !::AssignProcessToJobObject(job.get(), ::GetCurrentProcess())) {
    return cannot("limit the job's memory");
  }
  return success();
}

}  // namespace stoker::platform
