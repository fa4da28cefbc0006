#include "agent/daemon/supervisor/supervisor.hpp"

#include <algorithm>
#include <set>

#include "agent/daemon/supervisor/admission.hpp"
#include "agent/daemon/supervisor/forgotten_job.hpp"
#include "agent/history/records.hpp"
#include "common/log.hpp"

namespace stoker::daemon {
namespace {

using namespace std::chrono_literals;

Task<> relay_progress(queue::LeasePtr lease, std::shared_ptr<ActiveJob> job) {
  while (!job->ended()) {
    lease->journal_grew();
    co_await job->progress().wait();
  }
}

std::string repository_in(const queue::Assignment& assignment) {
  return assignment.job.contexts["github"]["repository"].to_string();
}

void name_in_log(const queue::Assignment& assignment) {
  log::name_job(assignment.id, {history::number_in_local_id(assignment.id).value_or(0),
                                repository_in(assignment)});
}

}  // namespace

Supervisor::Supervisor(EventLoop& loop, Parts parts, const settings::Settings& settings,
                       Options options)
    : queues_(std::move(parts.queues)),
      workers_(parts.workers),
      services_(parts.services),
      settings_(settings.supervisor),
      admission_(settings.admission),
      options_(std::move(options)),
      tasks_(loop),
      disk_guard_(parts.disks, tasks_, {[this] { return busy_slots(); }, [this] { fill_slots(); }}),
      health_(tasks_, options_.check_health, settings.health.interval, [this] { fill_slots(); }),
      failures_(settings.health.most_failures),
      pool_(slots(), [this] {
        if (resumed_ && !waiting_.empty()) fill_slots();
      }) {
  pool_.ask_before_reserving([this] {
    disk_guard_.glance();
    return pause().empty() && health_.take_pass();
  });
  if (options_.once) pool_.limit_to_one_job();
}

Task<Result<>> Supervisor::run() {
  auto resumed = co_await resume();
  resumed_ = resumed.has_value();
  if (resumed) {
    health_.look_again();
    fill_slots();
    for (auto* queue : queues_) tasks_.spawn(take_from(*queue));
    co_await wait_until_draining();
  }
  co_await wait_until_drained();
  co_await services_.stop();
  stopped_ = true;
  notify();
  co_return resumed;
}

Task<Result<>> Supervisor::resume() {
  STOKER_CO_TRY(workers_.prepare());
  std::vector<queue::LeasePtr> unfinished;
  for (auto* queue : queues_) {
    STOKER_CO_LET(leases, co_await queue->resume(pool_.permit()));
    unfinished.insert(unfinished.end(), leases.begin(), leases.end());
  }
  Strings known;
  for (const auto& lease : unfinished) known.push_back(lease->id());
  for (auto& id : workers_.unfinished_besides(known))
    unfinished.push_back(lease_on_forgotten_job(std::move(id), pool_.permit().reserve_next()));
  // No job is touched if a ticket is from a newer version, or is there but cannot be read.
  std::vector<Result<std::optional<journal::Ticket>>> tickets;
  for (const auto& lease : unfinished) {
    const auto& ticket = tickets.emplace_back(workers_.ticket_of(lease->id()));
    if (!ticket && ticket.error().fault != Fault::input) co_return ticket.error();
  }
  // Adopted jobs keep their slots, and those that never began wait for one.
  for (std::size_t i = 0; i < unfinished.size(); ++i) {
    const auto& lease = unfinished[i];
    name_in_log(lease->assignment());
    if (!tickets[i]) {
      workers_.abandon(lease->id());
      fail_unrun(lease, concat("The job's ticket is damaged: ", tickets[i].error().message));
    } else if (tickets[i]->has_value()) {
      lease->reservation().move_to_front();
      begin(lease, *tickets[i]);
      note_taken(lease);
    } else {
      enqueue(lease);
    }
  }
  co_return success();
}

Task<> Supervisor::take_from(queue::Queue& queue) {
  while (true) {
    auto taken = co_await queue.acquire(pool_.permit());
    if (taken && *taken) {
      receive(*taken);
      fill_slots();
    } else if (!taken && taken.error().fault != Fault::input && !draining_) {
      log::error(taken.error().during("Cannot take a job").one_line());
      co_await changed_.wait(after(options_.retry_delay));
    } else {
      if (options_.on_queue_end) options_.on_queue_end(queue, taken ? success() : taken.error());
      co_return;
    }
  }
}

// A queue that has lost a part of its records may take a job for new that is not.
void Supervisor::receive(const queue::LeasePtr& lease) {
  name_in_log(lease->assignment());
  const auto ticket = workers_.ticket_of(lease->id());
  if (ticket && !*ticket) return enqueue(lease);
  fail_unrun(lease, concat("The job is not run, because its folder ", lease->id(),
                           " shows that it may have run already."));
}

void Supervisor::fail_unrun(const queue::LeasePtr& lease, std::string reason) {
  tasks_.spawn(report(lease, {.reason = std::move(reason)}));
  lease->reservation().release();
}

// Not only when it begins, which may be much later.
void Supervisor::note_taken(const queue::LeasePtr& lease) {
  if (!options_.once || lease->assignment().submitter == queue::Submitter::unknown) return;
  drain();
  only_job_ = pool_.permit().announce();
}

void Supervisor::enqueue(const queue::LeasePtr& lease) {
  waiting_.push_back(lease);
  note_taken(lease);
  lease->set_holder({.on_cancel = [this, &held = *lease](const journal::CancelRequest& request) {
    withdraw(held, request.reason);
  }});
}

// A job that has not begun needs no worker to end it.
void Supervisor::withdraw(const queue::Lease& lease, std::string reason) {
  const auto found = std::ranges::find(waiting_, &lease, &queue::LeasePtr::get);
  if (found == waiting_.end()) return;
  const auto unwanted = *found;
  waiting_.erase(found);
  tasks_.spawn(report(unwanted, {Conclusion::cancelled, std::move(reason)}));
  unwanted->reservation().release();
}

void Supervisor::fill_slots() {
  disk_guard_.look();
  if (!disk_guard_.bars_jobs() && (!leaving_ || draining_)) begin_waiting_jobs();
  pool_.set_paused(!pause().empty() || health_.is_in_doubt());
  idle_deadline_ =
      jobs_.empty() ? std::min(idle_deadline_, deadline_for(options_.idle_timeout)) : kNever;
  notify();
}

// The embedded queue got its pass before it took a job. A server hands one out unasked, and does
// not take it back, so that job waits here until the machine is well or the daemon has to stop.
void Supervisor::begin_waiting_jobs() {
  while (true) {
    const auto next = std::ranges::find_if(
        waiting_, [](const auto& lease) { return lease->reservation().has_slot(); });
    if (next == waiting_.end()) return;
    const auto lease = *next;
    const bool has_pass =
        lease->assignment().submitter == queue::Submitter::owner && health_.trouble().empty();
    const bool may_run = has_pass || health_.take_pass();
    if (!may_run && !(draining_ && health_.has_failed())) return;
    waiting_.erase(next);
    if (may_run) {
      begin(lease, std::nullopt);
    } else {
      fail_unrun(lease,
                 concat("The runner is stopping, and cannot run the job. ", health_.trouble()));
    }
  }
}

std::vector<Pause> Supervisor::pauses() const {
  using enum Pause::Cause;
  std::vector<Pause> all{{operator_request, requested_pause_},
                         {disk, disk_guard_.trouble()},
                         {failures, failures_.trouble()},
                         {health, health_.trouble()}};
  std::erase_if(all, [](const Pause& one) { return one.reason.empty(); });
  return all;
}

void Supervisor::pause_on_request(std::string reason) {
  log::info(concat("Taking no jobs. ", reason));
  requested_pause_ = std::move(reason);
  if (resumed_) fill_slots();
}

void Supervisor::take_jobs_again() {
  if (!requested_pause_.empty() || !failures_.trouble().empty()) log::info("Resumed on request");
  requested_pause_.clear();
  failures_.reset();
  if (!resumed_) return;
  if (health_.has_failed()) health_.look_again();
  fill_slots();
}

Task<> Supervisor::wait_until_draining() {
  while (!draining_ && Clock::now() < idle_deadline_) {
    co_await changed_.wait(std::min(idle_deadline_, failures_.end()));
    if (!failures_.expire(Clock::now())) continue;
    log::info("Trying again whether jobs can be set up");
    fill_slots();
  }
  if (!draining_)
    log::info(
        concat("No job has come for ", format_duration(options_.idle_timeout), " (idle_timeout)"));
  drain();
}

Task<> Supervisor::wait_until_drained() {
  if (resumed_ && !waiting_.empty())
    fill_slots();  // One may have been waiting for the health hook.
  co_await tasks_.join(drain_deadline_);
  if (Clock::now() >= drain_deadline_) {
    cancel_all({concat("The runner is stopping, and the job did not end within ",
                       format_duration(settings_.drain_timeout), " (drain_timeout).")});
  }
  co_await tasks_.join();
}

void Supervisor::begin(const queue::LeasePtr& lease, std::optional<journal::Ticket> ticket) {
  const std::string_view verb = ticket ? "Adopting " : "Starting ";
  auto& assignment = lease->assignment();
  if (options_.on_begin) options_.on_begin(assignment);
  if (assignment.submitter == queue::Submitter::server) {
    if (auto objection = objection_to(assignment.job, admission_); !objection.empty())
      assignment.job.refusal = std::move(objection);
  }
  if (const auto admitted = services_.admit(assignment); !admitted) {
    const auto note = admitted.error().during("Artifacts and caches are not available").one_line();
    log::error(concat(lease->id(), ": ", note));
    assignment.job.set_up_notes.push_back(note);
  }
  const auto name = assignment.job.name;
  auto repository = repository_in(assignment);
  const auto job = workers_.assign(assignment, free_slot(), std::move(ticket));
  auto line = concat(verb, lease->id(), " in slot ", job->slot(), ": ", name);
  if (options_.number_of && assignment.submitter == queue::Submitter::server) {
    tasks_.spawn(announce(lease->id(), std::move(repository), std::move(line)));
  } else {
    log::info(line);
  }
  jobs_[lease->id()] = job;
  // It may have been on its way here when the order came.
  if (cancel_for_all_) job->cancel(*cancel_for_all_);
  lease->set_holder({.on_cancel = std::bind_front(&ActiveJob::cancel, job),
                     .on_clearance = std::bind_front(&ActiveJob::grant_clearance, job)});
  tasks_.spawn(relay_progress(lease, job));
  tasks_.spawn(supervise(lease, job));
}

// The job does not wait for its number. Only the line does.
Task<> Supervisor::announce(std::string id, std::string repository, std::string line) {
  const auto number = co_await options_.number_of(id);
  log::name_job(id, {number, std::move(repository)});
  log::info(line);
  if (!jobs_.contains(id)) log::forget_job(id);
}

Task<> Supervisor::supervise(queue::LeasePtr lease, std::shared_ptr<ActiveJob> job) {
  co_await services_.save_tokens();
  if (options_.before_run) co_await options_.before_run(lease->id(), job->slot());
  auto result = co_await job->run();
  lease->set_holder({});
  if (failures_.note(result, Clock::now()))
    log::error(concat("Taking no jobs. ", failures_.trouble()));
  health_.look_again();     // It may have broken something.
  disk_guard_.job_ended();  // Storing the result may need the room.
  co_await services_.dismiss(lease->id());
  co_await report(lease, std::move(result));
  jobs_.erase(lease->id());
  // The queues hear of the free slot only if there is room on the disk for a job in it.
  fill_slots();
  lease->reservation().release();
}

Task<> Supervisor::report(queue::LeasePtr lease, JobResult result) {
  const auto& id = lease->id();
  log::info(concat("Finished ", id, ": ", name_of(result.conclusion),
                   result.reason.empty() ? "" : ". ", result.reason));
  if (options_.on_end) options_.on_end(lease->assignment(), result);
  while (true) {
    const auto finished = co_await lease->complete(result);
    // After a forced stop, a queue may have left the job to the next daemon.
    if (finished && !(cancel_for_all_ && cancel_for_all_->force)) workers_.forget(id);
    if (finished) break;
    log::error(finished.error().during(concat("Cannot report the result of ", id)).one_line());
    if (draining_) break;  // The journal has it, and the next daemon will report it.
    co_await changed_.wait(after(options_.retry_delay));
  }
  log::forget_job(id);
}

void Supervisor::drain() {
  if (std::exchange(draining_, true)) return;
  log::info(
      concat("Draining: taking no more jobs, and waiting for ", jobs_.size() + waiting_.size()));
  drain_deadline_ = deadline_for(settings_.drain_timeout);
  disk_guard_.stop();
  health_.stop();
  pool_.close();
  if (leaving_) fill_slots();
  notify();
}

Task<> Supervisor::leave() {
  constexpr Duration kLookAgainAfter = 20ms;
  leaving_ = true;
  pool_.close();
  disk_guard_.stop();
  health_.stop();
  fill_slots();
  // The queues' calls have time limits of their own.
  while (!draining_ && std::ranges::any_of(queues_, &queue::Queue::is_receiving))
    co_await changed_.wait(after(kLookAgainAfter));
}

void Supervisor::cancel(const std::string& id, const journal::CancelRequest& request) {
  if (const auto job = find(id)) job->cancel(request);
  const auto waiting = std::ranges::find(waiting_, id, &queue::Lease::id);
  if (waiting != waiting_.end()) withdraw(**waiting, request.reason);
}

void Supervisor::notify() {
  changed_.notify();
  if (options_.on_change) options_.on_change();
}

void Supervisor::cancel_all(const journal::CancelRequest& request) {
  cancel_for_all_ = request;
  for (const auto& [id, job] : jobs_) job->cancel(request);
  if (!request.force) return;
  for (auto* queue : queues_) queue->stop_retrying();
}

std::shared_ptr<ActiveJob> Supervisor::find(const std::string& id) const {
  const auto found = jobs_.find(id);
  return found == jobs_.end() ? nullptr : found->second;
}

// The lowest, so that a quiet machine keeps using the same warm workspaces.
int Supervisor::free_slot() const {
  std::set<int> taken;
  for (const auto& [id, job] : jobs_) taken.insert(job->slot());
  int slot = 1;
  while (taken.contains(slot)) ++slot;
  return slot;
}

std::vector<int> Supervisor::busy_slots() const {
  std::vector<int> busy;
  for (const auto& [id, job] : jobs_) {
    if (!job->ended()) busy.push_back(job->slot());
  }
  return busy;
}

}  // namespace stoker::daemon
