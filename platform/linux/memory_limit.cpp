#include "platform/memory_limit.hpp"

#include <unistd.h>

#include "common/text/text.hpp"
#include "platform/files.hpp"
#include "platform/health.hpp"
#include "platform/linux/cgroup.hpp"

namespace stoker::platform {
namespace {

// A cgroup that hands a controller down can hold no process itself. The unit knows this name too.
constexpr std::string_view kDaemonsLeaf = "stoker-daemon";
constexpr std::size_t kLargestList = std::size_t{1024} * 1024;

Path delegated_cgroup() {
  const auto own = cgroup_of(::getpid());
  return own.filename() == kDaemonsLeaf ? own.parent_path() : own;
}

}  // namespace

Result<> check_memory_limits() {
  STOKER_TRY(check_containment(::getpid()));
  const auto controllers = read_file(delegated_cgroup() / "cgroup.controllers", kLargestList);
  if (controllers && contains(*controllers, "memory")) return success();
  return machine_error(concat(delegated_cgroup().string(), " has no memory controller"),
                       "It takes cgroup v2 alone, and a service from \"stoker service install\".");
}

Result<> prepare_memory_limits() {
  const auto base = delegated_cgroup();
  const auto members = base / kDaemonsLeaf / "cgroup.procs";
  STOKER_TRY(make_directory(members.parent_path()));
  STOKER_TRY(write_file(members, concat(::getpid())));
  // What jobs from before the limit have left there. One may end meanwhile.
  STOKER_LET(others, read_file(base / "cgroup.procs", kLargestList));
  for (const auto pid : split_lines(others)) static_cast<void>(write_file(members, pid));
  return write_file(base / "cgroup.subtree_control", "+memory");
}

void tidy_memory_limits() {
  const auto entries = list_directory(delegated_cgroup());
  for (const auto& entry : entries ? *entries : std::vector<Path>()) {
    if (entry.filename().string().starts_with("job-"))
      ::rmdir(entry.c_str());  // Only if it is empty.
  }
}

Result<> limit_own_memory(std::string_view job, std::uint64_t bytes) {
  const auto own = delegated_cgroup() / concat("job-", job);
  // Until it has a process, the daemon may tidy it away.
  Result<> joined;
  for (int attempt = 0; attempt < 3 && (attempt == 0 || !joined); ++attempt) {
    joined = make_directory(own);
    if (joined) joined = write_file(own / "cgroup.procs", concat(::getpid()));
  }
  STOKER_TRY(joined);
  if (is_file(own / "memory.swap.max")) STOKER_TRY(write_file(own / "memory.swap.max", "0"));
  return write_file(own / "memory.max", concat(bytes));
}

}  // namespace stoker::platform
