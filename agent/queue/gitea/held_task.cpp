#include "agent/queue/gitea/held_task.hpp"

#include "agent/queue/gitea/called_workflows.hpp"
#include "common/async/task_group.hpp"
#include "common/crypto/crypto.hpp"
#include "common/log.hpp"

namespace stoker::queue::gitea {

HeldTask::HeldTask(Surroundings& surroundings, TaskState saved)
    : shared_(surroundings),
      saved_(std::move(saved)),
      reporter_(shared_.service, concat(wire::integer(saved_.task["id"])),
                saved_.takes_summaries
                    ? SummaryService::of(saved_.task, shared_.service.runner().url)
                    : std::nullopt,
                [this] { hear_news(); }) {}

std::optional<Assignment> HeldTask::resume() {
  // The server may have given up on it long ago, and then nothing more of it must begin.
  needs_confirming_ = true;
  if (!saved_.has_called_workflows) return std::nullopt;
  make_plan();
  if (!next_) return std::nullopt;
  const auto ticket = journal::JobFolder(shared_.jobs_directory / next_->id).ticket();
  is_offered_ = !ticket || ticket->has_value();
  return take_offer();
}

Task<> HeldTask::run() {
  TaskGroup reporting(shared_.service.client().loop());
  reporting.spawn(report());
  if (!plan_) co_await prepare();
  co_await run_jobs();
  if (is_left_) {
    reporter_.abandon();
  } else {
    auto result = plan_->result();
    if (!reporter_.ending().empty()) result = {Conclusion::cancelled, reporter_.ending()};
    reporter_.conclude(std::move(result), plan_->step_count());
  }
  waits_for_server_ = true;
  shared_.changed.notify();
  co_await reporting.join();
  if (is_settled_) {
    if (const auto erased = erase(saved_, shared_.service.runner().folder); !erased)
      log::warn(erased.error().one_line());
  } else {
    log::warn(concat("The server has no result for ", saved_.id, ". The next start takes it up."));
  }
  has_ended_ = true;
  shared_.changed.notify();
}

Task<> HeldTask::report() {
  is_settled_ = co_await reporter_.run();
}

Task<> HeldTask::prepare() {
  if (!TaskPlan::missing_workflow(saved_.task, {}).empty()) {
    co_await store_note();
    waits_for_server_ = true;
    shared_.changed.notify();
    auto called = co_await fetch_called_workflows(shared_.service, saved_.task, unwanted_);
    waits_for_server_ = false;
    if (called) saved_.called = std::move(*called);
    if (!called) saved_.call_error = called.error().one_line();
  }
  saved_.has_called_workflows = true;
  co_await store_note();
  make_plan();
}

Task<> HeldTask::store_note() {
  const auto stored =
      co_await shared_.disk.run([&] { return store(saved_, shared_.service.runner().folder); });
  if (!stored) log::warn(stored.error().during("This job will not survive a restart").one_line());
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
    return;
  }
}

Task<> HeldTask::run_jobs() {
  // An adopted job has been taken already.
  for (bool is_taken = !running_.empty(); is_taken || next_; is_taken = false) {
    if (!is_taken) is_taken = co_await offer();
    if (!is_taken) co_return;
    while (!result_) co_await shared_.changed.wait();
    plan_->record(key_, *result_);
    saved_.results[key_] = *std::exchange(result_, std::nullopt);
    if (reporter_.ending().empty()) move_to_next_job();
    // The last job's result is in its journal, where a daemon that adopts it looks.
    if (next_) co_await store_note();
  }
}

// False if the job is not to begin after all.
Task<bool> HeldTask::offer() {
  const auto is_wanted = [&] { return reporter_.ending().empty(); };
  while (is_wanted() && is_unconfirmed() && !is_draining_) co_await shared_.changed.wait();
  is_left_ = is_wanted() && is_unconfirmed();
  is_offered_ = is_wanted() && !is_left_;
  shared_.changed.notify();
  while (is_offered_) co_await shared_.changed.wait();
  co_return !next_;
}

std::optional<Assignment> HeldTask::take_offer() {
  if (!std::exchange(is_offered_, false)) return std::nullopt;
  running_ = next_->id;
  shared_.changed.notify();
  return std::exchange(next_, std::nullopt);
}

Task<> HeldTask::finish(JobResult result) {
  const auto id = running_;
  result_ = std::move(result);
  shared_.changed.notify();
  // While the server is away, the slot can serve other queues.
  const auto deadline = after(std::chrono::minutes(1));
  while (running_ == id && !has_ended_ && Clock::now() < deadline)
    co_await shared_.changed.wait(deadline);
}

void HeldTask::hear_news() {
  shared_.changed.notify();
  if (reporter_.ending().empty()) return;
  is_offered_ = false;
  unwanted_.request_stop();
  if (const auto lease = lease_.lock()) lease->cancel({reporter_.ending()});
}

void HeldTask::drain() {
  is_draining_ = true;
  reporter_.drain();
  shared_.changed.notify();
}

void HeldTask::stop_retrying() {
  reporter_.stop_retrying();
  unwanted_.request_stop();
}

}  // namespace stoker::queue::gitea
