#include "agent/daemon/supervisor/supervised_job.hpp"

#include "agent/daemon/supervisor/worker_command.hpp"
#include "agent/fetch/cache/free_space.hpp"
#include "agent/job/encoding.hpp"
#include "agent/journal/reader.hpp"
#include "agent/queue/registration_folders.hpp"
#include "agent/settings/runner_folder.hpp"
#include "common/async/off_loop.hpp"
#include "common/crypto/crypto.hpp"
#include "common/log.hpp"
#include "platform/memory_limit.hpp"
#include "platform/process.hpp"
#include "platform/process_id.hpp"
#include "platform/process_list.hpp"
#include "platform/system.hpp"

namespace stoker::daemon {
namespace {

constexpr std::size_t kLargestLastWords = 4096;

journal::Ticket new_ticket(int slot, const settings::Settings& settings) {
  return {.slot = slot,
          .tracking_id = concat("stoker_", random_hex(6)),
          .work_directory = settings.worker.work_directory};
}

}  // namespace

SupervisedJob::SupervisedJob(EventLoop& loop, Strand& disk, const WorkerLaunch& launch,
                             journal::JobFolder folder, queue::Assignment& assignment, int slot,
                             std::optional<journal::Ticket> ticket)
    : loop_(loop),
      disk_(disk),
      launch_(launch),
      folder_(std::move(folder)),
      adopted_(ticket.has_value()),
      ticket_(ticket ? std::move(*ticket) : new_ticket(slot, launch.settings)),
      order_{.job = std::move(assignment.job),
             .settings = launch.settings.worker,
             .slot = ticket_.slot,
             .tracking_id = ticket_.tracking_id,
             .is_throw_away = launch.throw_away} {
  order_.settings.work_directory = ticket_.work_directory;
  if (!assignment.runner_name.empty()) order_.settings.runner_name = assignment.runner_name;
  if (order_.job.working_tree.empty()) return;
  // These may lie inside the project, and they hold tokens, secrets and other jobs' logs.
  auto& hidden = order_.job.private_paths;
  hidden.insert(hidden.end(),
                {ticket_.work_directory, order_.settings.tool_cache,
                 order_.settings.cache_directory, folder_.path().parent_path().string()});
  for (const auto& path : settings::RunnerFolder(launch.settings.directory).private_paths())
    hidden.push_back(path.string());
  for (const auto& path : queue::registration_paths(launch.settings.directory))
    hidden.push_back(path.string());
}

Task<JobResult> SupervisedJob::run() {
  const auto result = co_await see_through();
  // No result is recorded before its log is on disk.
  if (!is_journal_synced_ && !launch_.throw_away) {
    const auto synced = co_await off_loop([&] { return folder_.sync_journal(); });
    if (!synced) log::warn(synced.error().one_line());
  }
  journal_bell_.reset();
  cancel_bell_.reset();
  clearance_bell_.reset();
  if (const auto tidied = folder_.tidy(); !tidied) log::warn(tidied.error().one_line());
  if (order_.settings.memory_limit > 0) platform::tidy_memory_limits();
  ended_ = true;
  progress_.notify();
  if (result) co_return *result;
  co_return JobResult{.reason = result.error().one_line()};
}

Result<> SupervisedJob::open_folder() {
  STOKER_TRY(platform::make_private_directory(folder_.path()));
  STOKER_LET(journal_bell, platform::Doorbell::open(loop_, folder_.journal_bell()));
  STOKER_LET(cancel_bell, platform::Doorbell::open(loop_, folder_.cancel_bell()));
  journal_bell_ = std::move(journal_bell);
  cancel_bell_ = std::move(cancel_bell);
  journal_bell_->listen([this] { progress_.notify(); });
  progress_.notify();
  if (const auto early = std::exchange(cancel_request_, std::nullopt)) cancel(*early);
  if (!order_.job.awaits_clearance) return success();
  STOKER_LET(clearance_bell, platform::Doorbell::open(loop_, folder_.clearance_bell()));
  clearance_bell_ = std::move(clearance_bell);
  if (is_cleared_) grant_clearance();
  return success();
}

// As with a cancellation, the bell alone does it.
void SupervisedJob::grant_clearance() {
  is_cleared_ = true;
  if (!clearance_bell_) return;
  if (const auto stored = folder_.set_cleared(true); !stored) log::warn(stored.error().one_line());
  clearance_bell_->ring();
}

void SupervisedJob::cancel(const journal::CancelRequest& request) {
  if (cancel_request_ && !request.force) return;
  if (cancel_request_ && cancel_request_->force) {
    // Force was not enough, so the worker itself is stuck. Another cleans up after it.
    if (const auto killed = platform::kill_process(ticket_.worker); !killed)
      log::warn(killed.error().one_line());
    return;
  }
  cancel_request_ = request;
  if (!cancel_bell_) return;
  log::info(concat("Cancelling ", folder_.path().filename().string(), ": ", request.reason));
  // The bell alone cancels the job too, so that a full disk cannot keep it running.
  if (const auto stored = folder_.store(request); !stored) log::warn(stored.error().one_line());
  cancel_bell_->ring();
}

Task<Result<JobResult>> SupervisedJob::see_through() {
  const auto opened = open_folder();
  std::optional<int> exit_code;
  if (adopted_) co_await platform::wait_for_exit(ticket_.worker);
  if (!adopted_ || folder_.was_unstarted(ticket_.worker)) {
    STOKER_CO_TRY(opened);
    STOKER_CO_TRY(platform::remove_tree(folder_.worker_output()));
    // What an earlier daemon was granted may have run out since.
    if (order_.job.awaits_clearance && !is_cleared_) STOKER_CO_TRY(folder_.set_cleared(false));
    STOKER_CO_LET(code, co_await run_worker(false));
    exit_code = code;
  }
  STOKER_CO_LET(result, co_await stored_result());
  if (result) co_return std::move(*result);

  order_.cause_of_death = cause_of_death(exit_code);
  order_.strays = launch_.strays();
  log::error(concat(folder_.path().filename().string(), ": ", order_.cause_of_death));
  if (const auto cleaned = co_await run_worker(true); !cleaned)
    log::error(cleaned.error().one_line());
  co_return JobResult{cancel_request_ ? Conclusion::cancelled : Conclusion::failure,
                      order_.cause_of_death};
}

// The ticket is stored before the worker learns what to do. So a job without one has surely not
// begun, and a later daemon may start it afresh.
Task<Result<int>> SupervisedJob::run_worker(bool clean_up) {
  auto command =
      worker_command(launch_.executable, folder_.path(), launch_.settings.environment, order_);
  using Mode = IsolationSettings::Mode;
  auto& isolation = order_.settings.isolation;
  if (clean_up) {
    command.arguments.emplace_back("--cleanup");
    // As the job was run, whatever the settings have become.
    isolation.mode = ticket_.isolation ? Mode::fresh : Mode::host;
    isolation.level = ticket_.isolation.value_or(isolation.level);
  } else {
    ticket_.isolation =
        isolation.mode == Mode::fresh ? std::optional(isolation.level) : std::nullopt;
  }
  STOKER_CO_LET(worker, platform::DetachedProcess::start(loop_, command, folder_.worker_output()));
  ticket_.worker = worker->id();
  const auto durability =
      launch_.throw_away ? platform::Durability::cached : platform::Durability::synced;
  const auto stored = co_await off_loop([&] { return folder_.store(ticket_, durability); });
  if (!stored && !clean_up) co_return stored.error();

  const auto order = encode(order_) + "\n";
  co_await worker->send(order);  // If it is not taken, the worker has died, and that shows next.
  const int exit_code = co_await worker->wait();
  is_journal_synced_ = exit_code == 0;
  co_return exit_code;
}

Task<Result<std::optional<JobResult>>> SupervisedJob::stored_result() {
  STOKER_CO_LET(transcript, co_await disk_.run([&] { return journal::read_transcript(folder_); }));
  co_return std::move(transcript.result);
}

std::string SupervisedJob::cause_of_death(std::optional<int> exit_code) const {
  if (cancel_request_ && cancel_request_->force) {
    return concat(cancel_request_->reason, " Its worker was ended before it had cleaned up.");
  }
  std::string cause =
      "The job's worker ended before the job did, as it does when the machine is restarted.";
  if (exit_code) {
    cause = *exit_code > platform::kSignalBase && !platform::system().is_windows()
                ? concat("The job's worker was killed by signal ",
                         *exit_code - platform::kSignalBase, ".")
                : concat("The job's worker ended with exit code ", *exit_code, ".");
  }
  if (const auto shortage = fetch::shortage_at(folder_.path(), order_.settings.free_space_floor);
      !shortage.empty())
    cause += " " + shortage;
  const auto output = platform::read_file(folder_.worker_output(), kLargestLastWords);
  if (!output) return concat(cause, " See ", folder_.worker_output().string(), ".");
  auto last_words = trim(*output);
  return last_words.empty() ? cause : concat(cause, " It said: ", take_line(last_words));
}

}  // namespace stoker::daemon
