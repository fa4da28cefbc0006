#include "agent/worker/job/orphans.hpp"

#include <algorithm>
#include <set>

#include "agent/executor/environment.hpp"
#include "platform/machine.hpp"
#include "platform/process_list.hpp"
#include "platform/system.hpp"

namespace stoker::worker {
namespace {

using namespace std::chrono_literals;
using platform::ProcessEntry;
using platform::ProcessId;

constexpr Duration kSettleLimit = 200ms;
constexpr Duration kSettleCheck = 5ms;
constexpr Duration kEndLimit = 10s;

// A worker's orphans are its descendants. Those of a dead worker are the ones that the daemon
// adopted, and any that carry the job's mark.
std::vector<ProcessEntry> job_processes(const WorkOrder& order) {
  if (order.cause_of_death.empty()) return platform::descendants();
  const auto self = platform::own_id();
  std::set<std::int64_t> family{self.pid};
  std::vector<ProcessEntry> found;
  for (auto& process : platform::all_processes()) {
    // It ends what is in its machine by itself, and then removes the machine's files.
    if (process.name == platform::kKeeperName) continue;
    if (family.contains(process.parent) || std::ranges::count(order.strays, process.id) > 0 ||
        platform::variable_of(process.id, kTrackingVariable) == order.tracking_id) {
      family.insert(process.id.pid);
      found.push_back(std::move(process));
    }
  }
  return found;
}

// Windows' shells remove a variable that is set to nothing. That is told from a cleared environment
// by the job's other variables being still there.
std::optional<std::string> mark_of(const ProcessId& process) {
  auto mark = platform::variable_of(process, kTrackingVariable);
  if (!mark && platform::system().is_windows() && platform::variable_of(process, "RUNNER_TEMP"))
    mark.emplace();
  return mark;
}

std::vector<ProcessEntry> find_orphans(const WorkOrder& order) {
  auto processes = job_processes(order);
  // Another dead worker's processes are that job's to end, whatever the setting.
  if (!order.settings.allow_detached_processes && order.cause_of_death.empty()) return processes;
  std::set<std::int64_t> spared;
  std::vector<ProcessEntry> orphans;
  for (auto& process : processes) {
    const auto mark = mark_of(process.id);
    if (mark ? *mark != order.tracking_id : spared.contains(process.parent)) {
      spared.insert(process.id.pid);
    } else {
      orphans.push_back(std::move(process));
    }
  }
  return orphans;
}

// `RUNNER_TRACKING_ID= server &` as a job's last line may not have become `server` yet: it still
// has the shell's name and the shell's variables. Nothing announces an exec, so this has to look
// again, but only while there is an orphan that is on a processor.
Task<std::vector<ProcessEntry>> find_settled_orphans(const WorkOrder& order) {
  const auto deadline = after(kSettleLimit);
  while (true) {
    auto orphans = find_orphans(order);
    const auto busy = std::ranges::find_if(orphans, &ProcessEntry::busy);
    if (busy == orphans.end() || Clock::now() >= deadline) co_return orphans;
    co_await platform::wait_for_exit(busy->id, after(kSettleCheck));
  }
}

}  // namespace

Task<> end_orphans(const WorkOrder& order, const OrphanReport& report) {
  auto orphans = co_await find_settled_orphans(order);
  const auto deadline = after(kEndLimit);
  std::set<ProcessId> handled;
  // Another round catches those that were born during this one.
  while (!orphans.empty() && Clock::now() < deadline) {
    std::vector<ProcessEntry> killed;
    for (const auto& orphan : orphans) {
      handled.insert(orphan.id);
      const auto name = concat("pid (", orphan.id.pid, ") (", orphan.name, ")");
      report(Severity::notice, concat("Terminate orphan process: ", name));
      if (const auto ended = platform::kill_process(orphan.id); !ended) {
        report(Severity::warning, ended.error().during(concat("Cannot end ", name)).one_line());
      } else {
        killed.push_back(orphan);
      }
    }
    for (const auto& orphan : killed) {
      const bool gone = co_await platform::wait_for_exit(orphan.id, deadline);
      if (!gone)
        report(Severity::warning,
               concat("The process ", orphan.id.pid, " (", orphan.name, ") has not ended yet."));
    }
    orphans = find_orphans(order);
    std::erase_if(orphans, [&](const ProcessEntry& orphan) { return handled.contains(orphan.id); });
  }
}

}  // namespace stoker::worker
