#include "platform/process_list.hpp"

#include "common/text/text.hpp"
#include "platform/windows/handle_watch.hpp"
#include "platform/windows/job_object.hpp"

#include <tlhelp32.h>
#include <winternl.h>

#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <cstring>
#include <map>

namespace stoker::platform {
namespace {

Handle& own_job() {
  static Handle job;
  return job;
}

// As .NET, and so the official runner, names a process.
std::string name_of(const PROCESSENTRY32W& process) {
  auto name = narrow(process.szExeFile);
  if (to_lower(name).ends_with(".exe")) name.resize(name.size() - 4);
  return name;
}

struct Found {
  ProcessEntry entry;
  Handle process;
};

// Oldest first, which puts parents before their children. A parent that has gone becomes 0.
std::vector<Found> live_processes(const std::function<bool(DWORD pid)>& is_wanted) {
  std::multimap<std::uint64_t, Found> by_birth;  // Those of one clock tick stay in Windows' order.
  const Handle snapshot(::CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
  PROCESSENTRY32W next{.dwSize = sizeof(next)};
  for (auto more = ::Process32FirstW(snapshot.get(), &next); more;
       more = ::Process32NextW(snapshot.get(), &next)) {
    auto process = is_wanted(next.th32ProcessID) ? open_process(next.th32ProcessID) : Handle();
    if (!process || has_ended(process) || is_console_host(process)) continue;
    const auto id = id_of(process);
    by_birth.emplace(id.birth,
                     Found{{id, next.th32ParentProcessID, name_of(next)}, std::move(process)});
  }
  std::vector<Found> found;
  for (auto& [birth, one] : by_birth) found.push_back(std::move(one));

  std::map<std::int64_t, std::uint64_t> births;
  for (const auto& one : found) births[one.entry.id.pid] = one.entry.id.birth;
  for (auto& one : found) {
    const auto parent = births.find(one.entry.parent);
    if (parent == births.end() || parent->second > one.entry.id.birth) one.entry.parent = 0;
  }
  return found;
}

// The system's list has each process's birth, and needs no right to any. After a restart, the pid
// that a file names may well be that of another account's service.
bool is_listed(const ProcessId& id) {
  constexpr auto kTooSmall = static_cast<NTSTATUS>(0xC0000004);
  constexpr std::size_t kBirthOffset = 32;  // Microsoft's header has no name for that member.
  std::vector<std::byte> list;
  NTSTATUS status = kTooSmall;
  for (ULONG size = 1 << 18; status == kTooSmall && size != 0; size *= 2) {
    list.resize(size);
    status = ::NtQuerySystemInformation(SystemProcessInformation, list.data(), size, nullptr);
  }
  if (status < 0) return false;
  for (const auto* entry = list.data();;) {
    const auto* process = reinterpret_cast<const SYSTEM_PROCESS_INFORMATION*>(entry);
    ProcessId listed{reinterpret_cast<std::intptr_t>(process->UniqueProcessId)};
    std::memcpy(&listed.birth, entry + kBirthOffset, sizeof(listed.birth));
    if (listed == id) return process->NumberOfThreads > 0;
    if (process->NextEntryOffset == 0) return false;
    entry += process->NextEntryOffset;
  }
}

// Without a handle there is nothing to wait on.
Task<bool> poll_for_exit(ProcessId id, Deadline deadline) {
  constexpr Duration kInterval = std::chrono::milliseconds(250);
  Notifier never;
  while (is_alive(id)) {
    if (Clock::now() >= deadline) co_return false;
    co_await never.wait(std::min(deadline, after(kInterval)));
  }
  co_return true;
}

}  // namespace

Result<> adopt_orphans(EventLoop& /*loop*/) {
  if (own_job()) return success();
  STOKER_LET(job, make_job_object());
  if (!::AssignProcessToJobObject(job.get(), ::GetCurrentProcess()))
    return cannot("enter a Job Object");
  own_job() = std::move(job);
  return success();
}

std::set<ProcessId> descendant_ids() {
  std::set<ProcessId> ids;
  if (!own_job()) return ids;
  for (const auto pid : processes_in(own_job())) {
    const auto process = pid == ::GetCurrentProcessId() ? Handle() : open_process(pid);
    if (process && !has_ended(process) && !is_console_host(process)) ids.insert(id_of(process));
  }
  return ids;
}

// Each orphan gets the parent that it would have on Linux.
std::vector<ProcessEntry> descendants() {
  const auto self = own_id();
  const auto members = own_job() ? processes_in(own_job()) : std::vector<DWORD>();
  if (members.size() <= 1) return {};
  std::vector<ProcessEntry> entries;
  for (auto& [entry, process] :
       live_processes([&](DWORD pid) { return std::ranges::count(members, pid) > 0; })) {
    if (entry.id == self) continue;
    if (entry.parent == 0) {
      const auto guardian = guardian_of(entry.id.pid);
      entry.parent = guardian && is_alive(*guardian) ? guardian->pid : self.pid;
    }
    entries.push_back(std::move(entry));
  }
  return entries;
}

std::vector<ProcessEntry> all_processes() {
  std::vector<ProcessEntry> entries;
  for (auto& found : live_processes([](DWORD) { return true; }))
    entries.push_back(std::move(found.entry));
  return entries;
}

ProcessId own_id() {
  return id_of(open_process(::GetCurrentProcessId()));
}

// Another account's process may not be opened.
bool is_alive(const ProcessId& id) {
  const auto process = open_process(id);
  return process ? !has_ended(process) : ::GetLastError() == ERROR_ACCESS_DENIED && is_listed(id);
}

Result<> kill_process(const ProcessId& id) {
  const auto process = open_process(id, PROCESS_TERMINATE);
  if (process && ::TerminateProcess(process.get(), 1)) return success();
  const auto cause = last_error();
  // One that is already on its way out refuses as if for lack of rights.
  if (process || !is_alive(id)) return success();
  return machine_error(cause.message());
}

Task<bool> wait_for_exit(ProcessId id, Deadline deadline) {
  const auto process = open_process(id);
  if (!process) co_return co_await poll_for_exit(id, deadline);
  const auto executor = co_await asio::this_coro::executor;
  auto& context = static_cast<asio::io_context&>(asio::query(executor, asio::execution::context));
  Notifier exited;
  const HandleWatch watch(context, process.duplicate(), HandleWatch::Times::once,
                          [&] { exited.notify(); });
  while (!has_ended(process) && Clock::now() < deadline) co_await exited.wait(deadline);
  co_return has_ended(process);
}

}  // namespace stoker::platform
