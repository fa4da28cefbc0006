#include "agent/queue/gitea/held_task.hpp"

#include "agent/history/log_loss.hpp"
#include "agent/queue/gitea/called_workflows.hpp"
#include "common/async/task_group.hpp"
#include "common/crypto/crypto.hpp"
#include "common/log.hpp"

namespace stoker::queue::gitea {

class HeldTask::JobLease final : public Lease {
 public:
  JobLease(std::shared_ptr<HeldTask> task, Assignment job, Reservation place)
      : Lease(std::move(job), std::move(place)), task_(std::move(task)) {}

  void journal_grew() override {
    task_->reporter_.journal_grew();
    task_->look_for_beginning(id());
  }
  Task<Result<>> complete(JobResult result) override {
    co_await task_->finish_job(std::move(result));
    co_return success();
  }

 private:
  std::shared_ptr<HeldTask> task_;
};

HeldTask::HeldTask(TaskSurroundings& surroundings, TaskState saved,
                   remote::Claim::Standing standing)
    : shared_(surroundings),
      saved_(std::move(saved)),
      state_file_(state_file_of(saved_, shared_.service.runner().folder)),
      claim_(standing),
      unwanted_(&shared_.retries),
      reporter_(shared_.service, concat(wire::integer(saved_.task["id"])),
                saved_.takes_summaries
                    ? SummaryService::of(saved_.task, shared_.service.runner().url)
                    : std::nullopt,
                {claim_, [this] { hear_news(); }, shared_.draining, shared_.retries}) {}

void HeldTask::enter(TaskStage stage) {
  stage_ = stage;
  shared_.changed.notify();
}

LeasePtr HeldTask::resume(const SlotPermit& permit) {
  if (!saved_.has_called_workflows) return nullptr;
  make_plan();
  if (!next_) return nullptr;
  const auto ticket = journal::JobFolder(shared_.jobs_directory / next_->id).ticket();
  if (!ticket || ticket->has_value()) enter(TaskStage::offering);
  return take_offer(permit);
}

Task<> HeldTask::run() {
  TaskGroup reporting(shared_.service.client().loop());
  reporting.spawn(report());
  if (!plan_) co_await prepare();
  const auto last = co_await run_jobs();
  if (last == Start::leave) {
    reporter_.abandon();
  } else {
    auto result = plan_->result();
    if (claim_.has_ended()) result = {Conclusion::cancelled, claim_.reason()};
    const auto losses = co_await off_loop([&] { return losses_in_logs(); });
    reporter_.conclude(std::move(result), plan_->step_count(), losses);
  }
  enter(TaskStage::reporting);
  co_await reporting.join();
  if (settlement_ == remote::Settlement::settled) {
    state_file_.erase();
  } else {
    if (!saved_.results.empty()) co_await store();
    log::warn(concat("The server has no result for ", saved_.id, ". The next start takes it up."));
  }
  enter(TaskStage::ended);
}

Task<> HeldTask::report() {
  settlement_ = co_await reporter_.run();
}

Task<> HeldTask::prepare() {
  if (!TaskPlan::missing_workflow(saved_.task, {}).empty()) {
    co_await store();
    enter(TaskStage::fetching_workflows);
    auto called = co_await fetch_called_workflows(shared_.service, saved_.task, unwanted_);
    enter(TaskStage::preparing);
    if (called) saved_.called = std::move(*called);
    if (!called) saved_.call_error = called.error().one_line();
  }
  saved_.has_called_workflows = true;
  co_await store();
  make_plan();
}

Task<> HeldTask::store() {
  return state_file_.store(record_of(saved_), shared_.disk);
}

Strings HeldTask::losses_in_logs() const {
  Strings losses;
  for (const auto& [key, folder] : folders_) {
    const auto result = saved_.results.find(key);
    if (result == saved_.results.end()) continue;
    auto loss = history::loss_in_log(folder, result->second.conclusion);
    if (loss.empty()) continue;
    log::warn(concat(folder.path().filename().string(), ": ", loss));
    losses.push_back(std::move(loss));
  }
  return losses;
}

void HeldTask::make_plan() {
  TaskPlan::Called called = saved_.called;
  if (!saved_.call_error.empty()) called = input_error(saved_.call_error);
  plan_.emplace(saved_.task, shared_.service.runner(), called);
  move_to_next_job();
}

// Past the parts that are skipped, and those that an earlier daemon saw to their end.
void HeldTask::move_to_next_job() {
  while (auto part = plan_->next()) {
    Section section{std::move(part->heading), timestamp_now()};
    if (!part->job) {
      reporter_.add(std::move(section));
      continue;
    }
    const auto id = ++parts_ == 1 ? saved_.id : concat(saved_.id, "-", parts_);
    section.journal.emplace(shared_.jobs_directory / id);
    folders_.emplace(part->key, *section.journal);
    reporter_.add(std::move(section));
    if (const auto known = saved_.results.find(part->key); known != saved_.results.end()) {
      plan_->record(part->key, known->second);
      continue;
    }
    const auto& runner = shared_.service.runner();
    key_ = part->key;
    next_ = {id, std::move(*part->job), runner.name,
             concat("gitea-", sha256_hex(runner.url).substr(0, 8), "-",
                    saved_.task["context"]["run_id"].to_string())};
    // Forgejo, and Gitea before 1.26, know a run's page only by its number in its repository.
    const auto& context = saved_.task["context"];
    next_->url = concat(http::below(runner.url, context["repository"].to_string()),
                        "/actions/runs/", context["run_number"].to_string());
    if (id == saved_.begun) remote::refuse_second_run(*next_, shared_.jobs_directory);
    return;
  }
}

// Gives what became of the last job that was due.
Task<Start> HeldTask::run_jobs() {
  // An adopted job is running already.
  while (next_ || stage_ == TaskStage::running) {
    if (stage_ != TaskStage::running) {
      const auto start = co_await offer();
      if (start != Start::offer) co_return start;
    }
    co_await await_result();
    enter(TaskStage::between_jobs);
    plan_->record(key_, *result_);
    saved_.results[key_] = *std::exchange(result_, std::nullopt);
    if (!claim_.has_ended()) move_to_next_job();
    // The last job's result is in its journal, where a daemon that adopts it looks.
    if (next_) co_await store();
  }
  co_return Start::offer;
}

void HeldTask::look_for_beginning(const std::string& id) {
  if (id == saved_.begun ||
      platform::size_of(journal::JobFolder(shared_.jobs_directory / id).events()) == 0)
    return;
  saved_.begun = id;
  has_just_begun_ = true;
  shared_.changed.notify();
}

Task<> HeldTask::await_result() {
  while (!result_) {
    if (std::exchange(has_just_begun_, false)) {
      co_await state_file_.update(record_of(saved_), shared_.disk);
    } else {
      co_await shared_.changed.wait();
    }
  }
}

Task<Start> HeldTask::offer() {
  const auto decision = [this] {
    return decide_start(claim_.standing(), shared_.draining.stop_requested());
  };
  while (decision() == Start::wait) co_await shared_.changed.wait();
  if (decision() == Start::offer) enter(TaskStage::offering);
  while (stage_ == TaskStage::offering && decision() == Start::offer)
    co_await shared_.changed.wait();
  co_return stage_ == TaskStage::running ? Start::offer : decision();
}

LeasePtr HeldTask::take_offer(const SlotPermit& permit) {
  if (stage_ != TaskStage::offering || claim_.has_ended()) return nullptr;
  enter(TaskStage::running);
  auto lease = std::make_shared<JobLease>(shared_from_this(), *std::exchange(next_, std::nullopt),
                                          permit.reserve_next());
  lease_ = lease;
  return lease;
}

// Returns when the next job has been taken, so that it keeps the slot, or the task has ended. While
// the server is away the slot can serve other queues, and the task goes on reporting by itself.
Task<> HeldTask::finish_job(JobResult result) {
  const auto ended = lease_.lock();
  result_ = std::move(result);
  shared_.changed.notify();
  const auto deadline = after(std::chrono::minutes(1));
  while (lease_.lock() == ended && stage_ != TaskStage::ended && Clock::now() < deadline)
    co_await shared_.changed.wait(deadline);
  if (lease_.lock() != ended || stage_ == TaskStage::ended) co_return;
  // The daemon now forgets the job, so the loss of its folder must not make it look new.
  co_await store();
  if (stage_ == TaskStage::ended && settlement_ == remote::Settlement::settled) state_file_.erase();
}

void HeldTask::hear_news() {
  shared_.changed.notify();
  if (!claim_.has_ended()) return;
  unwanted_.request_stop();
  if (const auto lease = lease_.lock()) lease->cancel({claim_.reason()});
}

}  // namespace stoker::queue::gitea
