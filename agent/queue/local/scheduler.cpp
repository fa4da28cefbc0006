#include "agent/queue/local/scheduler.hpp"

#include <algorithm>

#include "agent/queue/local/submission_encoding.hpp"
#include "platform/system.hpp"

namespace stoker::queue {
namespace {

Result<RunRecord> existing_run(Store& store, std::int64_t number) {
  STOKER_LET(run, store.run(number));
  if (!run) return internal_error(concat("the run ", number, " is missing from the queue"));
  return std::move(*run);
}

workflow::Progress progress_of(const RunRecord& run) {
  workflow::Progress progress;
  for (const auto& job : run.jobs) progress[job.key] = job.result;
  return progress;
}

}  // namespace

Result<> Scheduler::use_planner(std::int64_t run, workflow::Submission submission) {
  auto github = submission.github.members();
  github.set("run_id", std::to_string(run));
  github.set("run_number", std::to_string(run));
  submission.github = std::move(github);
  STOKER_LET(planner, workflow::Planner::create(std::move(submission), platform::system().os));
  planner_ = std::make_unique<workflow::Planner>(std::move(planner));
  planned_run_ = run;
  return success();
}

Result<> Scheduler::load_planner(std::int64_t run) {
  if (planner_ && planned_run_ == run) return success();
  STOKER_LET(text, store_.submission_of(run));
  STOKER_LET(submission, decode_submission(text));
  return use_planner(run, std::move(submission));
}

Result<RunRecord> Scheduler::submit(workflow::Submission submission) {
  RunRecord record;
  const auto add = [&]() -> Result<> {
    STOKER_LET(run, store_.add_run(encode(submission)));
    STOKER_TRY(use_planner(run, std::move(submission)));
    STOKER_TRY(advance(run));
    STOKER_LET(stored, existing_run(store_, run));
    record = std::move(stored);
    return success();
  };
  STOKER_TRY(store_.transaction(add));
  return record;
}

Result<std::vector<Scheduler::Unwanted>> Scheduler::advance(std::int64_t run) {
  std::vector<Unwanted> unwanted;
  STOKER_LET(stored, existing_run(store_, run));
  if (const auto loaded = load_planner(run); !loaded) {
    if (loaded.error().fault != Fault::input) return loaded.error();
    // The submission is damaged. Its jobs fail one by one, and the run ends with the last.
    const auto ended = [](const JobRecord& job) { return job.result.has_value(); };
    if (std::ranges::all_of(stored.jobs, ended))
      STOKER_TRY(store_.complete_run(run, Conclusion::failure));
    return unwanted;
  }
  const auto plan = planner_->plan(progress_of(stored));
  std::map<std::string_view, const JobRecord*> known;
  for (const auto& job : stored.jobs) known[job.key] = &job;

  bool plan_is_stale = false;
  for (const auto& job : plan.jobs) {
    const auto* record = known[job.key];
    if (record == nullptr) {
      STOKER_LET(number,
                 store_.add_job(
                     {.run = run, .key = job.key, .job_id = job.id, .name = job.instance.name}));
      if (job.verdict) STOKER_TRY(store_.complete_job(number, *job.verdict));
    } else if (job.verdict && record->state == JobState::running) {
      unwanted.push_back({record->number, job.verdict->reason});
    } else if (job.verdict && record->state == JobState::queued) {
      STOKER_TRY(store_.complete_job(record->number, *job.verdict));
      plan_is_stale = true;
    }
  }
  if (plan_is_stale) return advance(run);
  if (plan.conclusion) {
    STOKER_TRY(store_.complete_run(run, *plan.conclusion));
    planner_.reset();
  }
  return unwanted;
}

Result<Job> Scheduler::build(const JobRecord& record) {
  STOKER_TRY(load_planner(record.run));
  STOKER_LET(stored, existing_run(store_, record.run));
  const auto plan = planner_->plan(progress_of(stored));
  const auto planned = std::ranges::find(plan.jobs, record.key, &workflow::PlannedJob::key);
  if (planned == plan.jobs.end()) return input_error("the job is not in its run's plan");
  return planner_->build(*planned);
}

Result<std::optional<Scheduler::Taken>> Scheduler::build_or_fail(const JobRecord& record) {
  auto job = build(record);
  if (job) return std::optional(Taken{record.number, std::move(*job)});
  if (job.error().fault != Fault::input) return job.error();
  STOKER_TRY(complete(record.number, record.state, {.reason = job.error().one_line()}));
  return std::optional<Taken>();
}

Result<std::optional<Scheduler::Taken>> Scheduler::take() {
  while (true) {
    STOKER_LET(queued, store_.jobs_in(JobState::queued, 1));
    if (queued.empty()) return std::optional<Taken>();
    STOKER_LET(taken, build_or_fail(queued.front()));
    if (!taken) continue;
    STOKER_TRY(store_.start_job(taken->number));
    return std::move(taken);
  }
}

Result<std::vector<Scheduler::Taken>> Scheduler::running() {
  std::vector<Taken> all;
  STOKER_LET(records, store_.jobs_in(JobState::running));
  for (const auto& record : records) {
    STOKER_LET(taken, build_or_fail(record));
    if (taken) all.push_back(std::move(*taken));
  }
  return all;
}

Result<std::vector<Scheduler::Unwanted>> Scheduler::complete(std::int64_t number, JobState from,
                                                             const JobResult& result) {
  std::vector<Unwanted> unwanted;
  const auto end = [&]() -> Result<> {
    STOKER_LET(job, store_.job(number));
    if (!job || job->state != from) return success();
    STOKER_TRY(store_.complete_job(number, result));
    STOKER_LET(others, advance(job->run));
    unwanted = std::move(others);
    return success();
  };
  STOKER_TRY(store_.transaction(end));
  return unwanted;
}

Result<> Scheduler::cancel_queued(std::int64_t run, const std::string& reason) {
  return store_.transaction([&]() -> Result<> {
    while (true) {
      STOKER_LET(stored, existing_run(store_, run));
      std::erase_if(stored.jobs,
                    [](const JobRecord& job) { return job.state != JobState::queued; });
      if (stored.jobs.empty()) return success();
      for (const auto& job : stored.jobs)
        STOKER_TRY(store_.complete_job(job.number, {Conclusion::cancelled, reason}));
      STOKER_TRY(advance(run));
    }
  });
}

}  // namespace stoker::queue
