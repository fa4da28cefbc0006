#pragma once

#include <optional>
#include <set>
#include <vector>

#include "platform/process_id.hpp"
#include "platform/usage.hpp"
#include "platform/windows/win32.hpp"

namespace stoker::platform {

// Nothing can break away from it, and closing it ends nothing.
Result<Handle> make_job_object();

// Its live processes, those of nested jobs included.
std::vector<DWORD> processes_in(const Handle& job);
// Those of descendants(), which has to look at all the machine's processes for names and parents.
std::set<ProcessId> descendant_ids();
// Of all that have ever been in it.
Usage usage_of(const Handle& job);

// For waiting on it and asking about it, and for whatever `access` adds.
Handle open_process(DWORD pid, DWORD access = 0);
// Nothing if the pid has passed to another process.
Handle open_process(const ProcessId& id, DWORD access = 0);
ProcessId id_of(const Handle& process);
bool has_ended(const Handle& process);

// A console's host lives as long as the console's users do, and ending it would take them along.
bool is_console_host(const Handle& process);

// Windows gives an orphan no new parent. To tell whose it is, a child with a job of its own is
// noted here for as long as the result is held.
struct Guardian {
  ProcessId id;
  Handle job;
};
std::shared_ptr<Guardian> note_guardian(ProcessId id, Handle job);
std::optional<ProcessId> guardian_of(std::int64_t pid);

}  // namespace stoker::platform
