#include "platform/windows/job_object.hpp"

#include <algorithm>
#include <list>

#include "common/text/text.hpp"

namespace stoker::platform {
namespace {

std::list<std::weak_ptr<Guardian>>& guardians() {
  static std::list<std::weak_ptr<Guardian>> noted;
  noted.remove_if([](const auto& guardian) { return guardian.expired(); });
  return noted;
}

}  // namespace

Result<Handle> make_job_object() {
  Handle job(::CreateJobObjectW(nullptr, nullptr));
  if (!job) return cannot("create a Job Object");
  return job;
}

std::vector<DWORD> processes_in(const Handle& job) {
  for (std::vector<ULONG_PTR> room(256);; room.resize(4 * room.size())) {
    auto* list = reinterpret_cast<JOBOBJECT_BASIC_PROCESS_ID_LIST*>(room.data());
    const auto size = static_cast<DWORD>(room.size() * sizeof(ULONG_PTR));
    if (::QueryInformationJobObject(job.get(), JobObjectBasicProcessIdList, list, size, nullptr)) {
      const auto first = room.begin() + offsetof(JOBOBJECT_BASIC_PROCESS_ID_LIST, ProcessIdList) /
                                            sizeof(ULONG_PTR);
      return {first, first + list->NumberOfProcessIdsInList};
    }
    if (::GetLastError() != ERROR_MORE_DATA) return {};
  }
}

Usage usage_of(const Handle& job) {
  JOBOBJECT_BASIC_ACCOUNTING_INFORMATION times{};
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION memory{};
  ::QueryInformationJobObject(job.get(), JobObjectBasicAccountingInformation, &times, sizeof(times),
                              nullptr);
  ::QueryInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &memory, sizeof(memory),
                              nullptr);
  constexpr std::int64_t kTicksPerMillisecond = 10'000;
  return {Duration((times.TotalUserTime.QuadPart + times.TotalKernelTime.QuadPart) /
                   kTicksPerMillisecond),
          memory.PeakJobMemoryUsed};
}

Handle open_process(DWORD pid, DWORD access) {
  return Handle(
      ::OpenProcess(SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION | access, FALSE, pid));
}

Handle open_process(const ProcessId& id, DWORD access) {
  auto process = open_process(static_cast<DWORD>(id.pid), access);
  if (!process || id_of(process) == id) return process;
  ::SetLastError(ERROR_INVALID_PARAMETER);  // As for a pid that is not in use.
  return Handle();
}

ProcessId id_of(const Handle& process) {
  FILETIME birth{};
  FILETIME unused{};
  ::GetProcessTimes(process.get(), &birth, &unused, &unused, &unused);
  return {::GetProcessId(process.get()),
          std::uint64_t{birth.dwHighDateTime} << 32 | birth.dwLowDateTime};
}

bool has_ended(const Handle& process) {
  return ::WaitForSingleObject(process.get(), 0) != WAIT_TIMEOUT;
}

bool is_console_host(const Handle& process) {
  static const auto kHost = narrow((system_folder() / "conhost.exe").native());
  std::wstring image(MAX_PATH, L'\0');
  DWORD length = MAX_PATH;
  return ::QueryFullProcessImageNameW(process.get(), 0, image.data(), &length) &&
         equals_ignoring_case(narrow({image.data(), length}), kHost);
}

std::shared_ptr<Guardian> note_guardian(ProcessId id, Handle job) {
  auto guardian = std::make_shared<Guardian>(Guardian{id, std::move(job)});
  guardians().push_back(guardian);
  return guardian;
}

std::optional<ProcessId> guardian_of(std::int64_t pid) {
  for (const auto& noted : guardians()) {
    const auto guardian = noted.lock();
    if (std::ranges::count(processes_in(guardian->job), pid) > 0) return guardian->id;
  }
  return std::nullopt;
}

}  // namespace stoker::platform
