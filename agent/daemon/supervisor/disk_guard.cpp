#include "agent/daemon/supervisor/disk_guard.hpp"

#include "agent/fetch/cache/free_space.hpp"
#include "agent/job/encoding.hpp"
#include "agent/settings/runner_folder.hpp"
#include "common/log.hpp"
#include "platform/process.hpp"

namespace stoker::daemon {
namespace {

// Nothing announces that space has been freed.
constexpr Duration kCheckInterval = std::chrono::seconds(2);
constexpr Duration kRecheckDelay = std::chrono::minutes(1);
constexpr std::size_t kLongestReport = std::size_t{1024} * 1024;

}  // namespace

std::string DiskGuard::measure() const {
  const auto& settings = launch_.settings;
  auto watched = settings.worker;
  // A job could have made that a link.
  if (!settings.confinement.job_user.empty() &&
      platform::is_inside(watched.cache_directory, watched.work_directory))
    watched.cache_directory = watched.work_directory;
  auto shortage = fetch::shortage_for_jobs(watched);
  return shortage.empty() ? fetch::shortage_at(settings.directory, settings.worker.free_space_floor)
                          : shortage;
}

void DiskGuard::look() {
  if (is_watching_ || is_stopped_ || launch_.throw_away) return;
  // Now, since a full disk would have no room for it.
  if (!has_folder_)
    has_folder_ = platform::make_private_directory(
                      settings::RunnerFolder(launch_.settings.directory).eviction())
                      .has_value();
  shortage_ = measure();
  if (shortage_.empty()) return;
  is_watching_ = is_evicting_ = has_more_to_evict_ = true;
  tasks_.spawn(watch());
}

void DiskGuard::job_ended() {
  has_more_to_evict_ = true;
  changed_.notify();
  look();
}

void DiskGuard::stop() {
  is_stopped_ = true;
  changed_.notify();
}

Task<> DiskGuard::watch() {
  auto next_try = kNever;
  for (bool has_paused = false; is_watching_;) {
    if (std::exchange(has_more_to_evict_, false) || Clock::now() >= next_try) {
      is_evicting_ = true;
      log::warn(concat(shortage_, " Evicting idle workspaces and caches."));
      const auto evicted = co_await evict();
      if (!evicted) log::warn(evicted.error().during("Cannot make room").one_line());
      next_try = evicted ? kNever : after(kRecheckDelay);
      is_evicting_ = false;
    }
    shortage_ = measure();
    is_watching_ = !shortage_.empty() && !is_stopped_;
    if (is_watching_ && !std::exchange(has_paused, true))
      log::error(concat(shortage_, " Taking no jobs until there is room (free_space_floor)."));
    if (has_paused && shortage_.empty()) log::info("There is room again. Taking jobs.");
    hooks_.on_change();
    if (shortage_.empty() || is_stopped_) co_return;
    if (!has_more_to_evict_) co_await changed_.wait(after(kCheckInterval));
  }
}

// In a worker, which has the jobs' account: the daemon never touches what a job could have changed.
Task<Result<>> DiskGuard::evict() {
  const auto folder = settings::RunnerFolder(launch_.settings.directory).eviction();
  STOKER_CO_TRY(platform::make_private_directory(folder));
  const auto report = journal::JobFolder(folder).worker_output();
  const platform::Command command{launch_.executable,
                                  {"worker", folder.string(), "--evict"},
                                  folder,
                                  launch_.settings.environment};
  STOKER_CO_LET(worker, platform::DetachedProcess::start(loop_, command, report));
  const auto order =
      encode(WorkOrder{.settings = launch_.settings.worker, .busy_slots = hooks_.busy_slots()}) +
      "\n";
  co_await worker->send(order);
  co_await worker->wait();
  STOKER_CO_LET(lines, platform::read_file(report, kLongestReport));
  for (const auto line : split_lines(lines)) log::info(line);
  co_return platform::remove_tree(report);
}

}  // namespace stoker::daemon
