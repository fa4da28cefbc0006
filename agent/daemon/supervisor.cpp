#include "agent/daemon/supervisor.hpp"

#include <set>

#include "common/log.hpp"
#include "platform/process_list.hpp"
#include "platform/system.hpp"

namespace stoker::daemon {
namespace {

using namespace std::chrono_literals;

constexpr Duration kRetryDelay = 5s;

}  // namespace

Supervisor::Supervisor(EventLoop& loop, queue::Queue& queue, const Settings& settings,
                       Options options)
    : loop_(loop),
      queue_(queue),
      options_(std::move(options)),
      launch_{.settings = settings,
              .throw_away = options_.throw_away,
              .strays = [this] { return strays(); }},
      tasks_(loop) {
  queue_.on_cancel([this](const std::string& id, const journal::CancelRequest& request) {
    if (const auto job = find(id)) job->cancel(request);
  });
}

Task<Result<>> Supervisor::run() {
  auto resumed = co_await resume();
  resumed_ = resumed.has_value();
  changed_.notify();
  if (resumed) co_await fill_slots();
  co_await wait_until_drained();
  stopped_ = true;
  changed_.notify();
  queue_.stop_taking();
  co_return resumed;
}

Task<Result<>> Supervisor::resume() {
  STOKER_CO_TRY(platform::adopt_orphans(loop_));
  STOKER_CO_TRY(platform::make_private_directory(options_.jobs_directory));
  STOKER_CO_LET(executable, platform::own_executable());
  launch_.executable = executable;

  STOKER_CO_LET(assignments, co_await queue_.resume());
  // No job is touched if a ticket is from a newer version, or is there but cannot be read.
  std::vector<Result<std::optional<journal::Ticket>>> tickets;
  for (const auto& assignment : assignments) {
    const auto& ticket = tickets.emplace_back(folder_of(assignment.id).ticket());
    if (!ticket && ticket.error().fault != Fault::input) co_return ticket.error();
  }
  // Adopted jobs keep their slots, so they choose first.
  for (const bool adopted : {true, false}) {
    for (std::size_t i = 0; i < assignments.size(); ++i) {
      if (tickets[i] && tickets[i]->has_value() == adopted)
        begin(std::move(assignments[i]), *tickets[i]);
    }
  }
  for (std::size_t i = 0; i < assignments.size(); ++i) {
    if (tickets[i]) continue;
    const JobResult damaged{
        .reason = concat("The job's ticket is damaged: ", tickets[i].error().message)};
    log::error(damaged.reason);
    STOKER_CO_TRY(co_await queue_.finish(assignments[i].id, damaged));
  }
  co_return success();
}

Task<> Supervisor::fill_slots() {
  while (!draining_) {
    if (std::ssize(jobs_) >= slots()) {
      co_await changed_.wait();
      continue;
    }
    auto taken = co_await queue_.take();
    if (!taken) {
      log::error(taken.error().during("Cannot take a job").one_line());
      co_await changed_.wait(after(kRetryDelay));
    } else if (auto& assignment = *taken) {
      begin(std::move(*assignment), std::nullopt);
    }
  }
}

Task<> Supervisor::wait_until_drained() {
  while (!jobs_.empty() && Clock::now() < drain_deadline_) co_await changed_.wait(drain_deadline_);
  if (!jobs_.empty()) {
    cancel_all({concat("The runner is stopping, and the job did not end within ",
                       format_duration(launch_.settings.drain_timeout), " (drain_timeout).")});
  }
  co_await tasks_.join();
}

void Supervisor::begin(queue::Assignment assignment, std::optional<journal::Ticket> ticket) {
  const std::string_view verb = ticket ? "Adopting " : "Starting ";
  auto job =
      std::make_shared<SupervisedJob>(loop_, disk_, launch_, folder_of(assignment.id),
                                      std::move(assignment.job), free_slot(), std::move(ticket));
  log::info(concat(verb, assignment.id, " in slot ", job->slot(), ": ", job->name()));
  // It may have been on its way here when the order came.
  if (cancel_for_all_) job->cancel(*cancel_for_all_);
  jobs_[assignment.id] = job;
  tasks_.spawn(supervise(assignment.id, std::move(job)));
  changed_.notify();
  if (options_.once) drain();
}

Task<> Supervisor::supervise(std::string id, std::shared_ptr<SupervisedJob> job) {
  const auto result = co_await job->run();
  log::info(concat("Finished ", id, ": ", name_of(result.conclusion),
                   result.reason.empty() ? "" : ". ", result.reason));
  while (true) {
    const auto finished = co_await queue_.finish(id, result);
    if (finished) break;
    log::error(finished.error().during(concat("Cannot report the result of ", id)).one_line());
    if (draining_) break;  // The journal has it, and the next daemon will report it.
    co_await changed_.wait(after(kRetryDelay));
  }
  jobs_.erase(id);
  changed_.notify();
}

void Supervisor::drain() {
  if (std::exchange(draining_, true)) return;
  log::info(concat("Draining: taking no more jobs, and waiting for ", jobs_.size()));
  drain_deadline_ = deadline_for(launch_.settings.drain_timeout);
  queue_.stop_taking();
  changed_.notify();
}

void Supervisor::cancel_all(const journal::CancelRequest& request) {
  cancel_for_all_ = request;
  for (const auto& [id, job] : jobs_) job->cancel(request);
}

std::shared_ptr<SupervisedJob> Supervisor::find(const std::string& id) const {
  const auto found = jobs_.find(id);
  return found == jobs_.end() ? nullptr : found->second;
}

journal::JobFolder Supervisor::folder_of(const std::string& id) const {
  return journal::JobFolder(options_.jobs_directory / id);
}

// The lowest, so that a quiet machine keeps using the same warm workspaces.
int Supervisor::free_slot() const {
  std::set<int> taken;
  for (const auto& [id, job] : jobs_) taken.insert(job->slot());
  int slot = 1;
  while (taken.contains(slot)) ++slot;
  return slot;
}

std::vector<platform::ProcessId> Supervisor::strays() const {
  std::set<std::int64_t> accounted_for;
  for (const auto& [id, job] : jobs_) {
    if (platform::is_alive(job->worker())) accounted_for.insert(job->worker().pid);
  }
  std::vector<platform::ProcessId> found;
  for (const auto& process : platform::descendants()) {
    if (accounted_for.contains(process.parent) || accounted_for.contains(process.id.pid)) {
      accounted_for.insert(process.id.pid);
    } else {
      found.push_back(process.id);
    }
  }
  return found;
}

}  // namespace stoker::daemon
