#include "platform/health.hpp"

#include <array>

#include "common/text/text.hpp"
#include "platform/files.hpp"
#include "platform/windows/job_object.hpp"

namespace stoker::platform {

Result<DiskSpace> disk_space(const Path& path) {
  if (!is_folder(path) && path.has_relative_path()) return disk_space(path.parent_path());
  ULARGE_INTEGER free{};
  ULARGE_INTEGER total{};
  if (!::GetDiskFreeSpaceExW(long_form(path).c_str(), &free, &total, nullptr))
    return file_error("measure the disk of", path, last_error());
  return DiskSpace{free.QuadPart, total.QuadPart};
}

std::int64_t count_memory_kills() {
  return 0;
}

// The time service is started on demand, so whether it runs says nothing. Its setting does.
Result<std::string> check_clock_is_kept() {
  std::array<wchar_t, MAX_PATH> source{};
  DWORD size = sizeof(source);
  const auto code =
      ::RegGetValueW(HKEY_LOCAL_MACHINE, LR"(SYSTEM\CurrentControlSet\Services\W32Time\Parameters)",
                     L"Type", RRF_RT_REG_SZ, nullptr, source.data(), &size);
  if (code == ERROR_SUCCESS && narrow(source.data()) != "NoSync")
    return concat("Windows Time follows ", narrow(source.data()));
  return machine_error("Windows Time is not set to keep the clock right",
                       "Turn on \"Set time automatically\", or run \"w32tm /register\".");
}

Result<std::string> check_containment(std::int64_t /*pid*/) {
  for (int depth = 0; depth < 2; ++depth) {
    STOKER_LET(job, make_job_object());
    if (!::AssignProcessToJobObject(job.get(), ::GetCurrentProcess())) {
      return cannot("nest Job Objects")
          .advising("Start stoker outside the sandbox or scheduler that restricts it.");
    }
  }
  return std::string("Job Objects can be nested");
}

}  // namespace stoker::platform
