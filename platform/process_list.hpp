#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/async/task.hpp"
#include "common/result.hpp"
#include "platform/process_id.hpp"

namespace stoker::platform {

struct ProcessEntry {
  ProcessId id;
  std::int64_t parent = 0;
  std::string name;
  bool busy = false;  // Running or about to, so it may not yet be the program it will become.
};

// From now on no descendant can leave this process's tree, whatever becomes of its parent.
Result<> adopt_orphans(EventLoop& loop);

// Live processes, parents before their children. Children that this process had before
// adopt_orphans(), as after `helper & exec stoker`, are not its own and do not count.
std::vector<ProcessEntry> descendants();
std::vector<ProcessEntry> all_processes();

ProcessId own_id();
bool is_alive(const ProcessId& id);
// A variable as the process received it, if it has one and we may look.
std::optional<std::string> variable_of(const ProcessId& id, std::string_view name);

// A process that has already gone is no error.
Result<> kill_process(const ProcessId& id);
// Works for any process, not only a child. Returns whether it ended before the deadline.
Task<bool> wait_for_exit(ProcessId id, Deadline deadline = kNever);

}  // namespace stoker::platform
