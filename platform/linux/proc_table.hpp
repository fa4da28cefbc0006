#pragma once

#include <functional>
#include <optional>
#include <system_error>
#include <vector>

#include "platform/linux/descriptor.hpp"
#include "platform/process_id.hpp"

// What /proc says about processes.
namespace stoker::platform {

struct ProcStatus {
  ProcessId id;
  std::string name;
  char state = 0;
  std::int64_t parent = 0;
  std::int64_t group = 0;
  std::int64_t session = 0;
  std::int64_t threads = 0;
  std::uint64_t ignored_signals = 0;  // Bit n-1 stands for signal n.
  std::int64_t processor = 0;         // Where it ran last, or waits to.
  std::int64_t ticks = 0;  // Of processor time, with that of the children that it has waited for.
  std::uint64_t resident_pages = 0;

  // A process whose main thread has ended shows as a zombie while its other threads run.
  [[nodiscard]] bool alive() const { return (state != 'Z' && state != 'X') || threads > 1; }
};

std::optional<ProcStatus> status_of(std::int64_t pid);

// The processes that `is_root` picks, and then their descendants. Live ones only.
std::vector<ProcStatus> subtrees(const std::function<bool(const ProcStatus&)>& is_root);
// Likewise for children of this process. It looks at no process outside its own tree.
std::vector<ProcStatus> own_subtrees(const std::function<bool(const ProcStatus&)>& is_wanted_child);

// Invalid if the kernel is older than 5.3 or the process has gone.
Descriptor open_pidfd(std::int64_t pid);
// Does nothing if the pid has passed to another process.
std::error_code send_signal(const ProcessId& id, int number);

}  // namespace stoker::platform
