#pragma once

#include <list>
#include <set>

#include "agent/queue/local/store.hpp"
#include "agent/workflow/planner.hpp"

namespace stoker::queue {

// Keeps the stored jobs in step with each run's plan. Every call blocks, and every change is one
// transaction, so a crash never leaves a run halfway between two states.
class Scheduler {
 public:
  struct Taken {
    std::int64_t number = 0;
    std::string run_key;
    Job job;
  };
  // A running job that the plan no longer wants.
  struct Unwanted {
    std::int64_t number = 0;
    std::string reason;
  };

  // A run's github.run_id is its number plus `run_id_base`.
  Scheduler(history::Database& database, std::int64_t run_id_base)
      : history_(database), store_(database), run_id_base_(run_id_base) {}

  // Stores all of them or none.
  Result<std::vector<history::RunRecord>> submit(std::vector<workflow::Submission> submissions);
  Result<std::optional<Taken>> take();
  Result<std::vector<Taken>> running();
  // Ends the job if it is running, or with `running` false if it has not begun.
  Result<> complete(std::int64_t number, bool running, const JobResult& result);
  Result<> cancel_run(std::int64_t number, const std::string& reason);
  // In every run, and also those that become due because of it.
  Result<> cancel_queued(const std::string& reason);

  // Those that have become so since the last call.
  std::vector<Unwanted> take_unwanted() { return std::exchange(unwanted_, {}); }

 private:
  // A run's stored state, and its planner.
  struct LiveRun {
    std::int64_t number = 0;
    std::string key;
    Result<workflow::Planner> planner;  // An error if the submission is damaged.
    workflow::Progress progress;
    std::map<std::string, std::int64_t> job_numbers;
    Strings changed;  // The keys in the progress that the planner has yet to hear of.
    std::size_t output_bytes = 0;
    std::size_t jobs_begun = 0;
    bool is_winding_up = false;
  };

  // Runs `work`, and then advances the runs that it has stirred.
  Result<> transaction(const std::function<Result<>()>& work);
  Result<LiveRun*> keep(std::int64_t run, Result<workflow::Planner> planner);
  void make_room();
  Result<LiveRun*> load(std::int64_t run);
  LiveRun* find_live(std::int64_t run);
  Result<> advance(std::int64_t number);
  Result<> hold_snapshot(const workflow::Submission& submission, std::int64_t run);
  Result<> wind_up_damaged(LiveRun& run);
  Result<> record(LiveRun& run, const workflow::PlannedJob& job);
  Result<> complete_job(const history::JobRecord& job, JobResult given);
  Result<> enter(const LiveRun& run, const workflow::Claim& claim);
  Result<> leave(LiveRun& run, const std::string& key);
  Result<> change_group(const std::string& group,
                        const std::function<void(std::vector<GroupMember>&)>& change);
  // A job that cannot be built is failed, so that it does not block the queue.
  Result<std::optional<Taken>> build_or_fail(const history::JobRecord& record);

  history::Database& history_;
  Store store_;
  std::int64_t run_id_base_;
  std::list<LiveRun> live_;  // The few that were used last: a long queue must not cost memory.
  std::set<std::int64_t> stirred_;
  std::vector<Unwanted> unwanted_;
  std::vector<std::shared_ptr<const void>> snapshot_locks_;  // Of those made in this process.
  // Whose runs end in this transaction, and those that it has claimed.
  std::map<std::int64_t, std::string> spent_snapshots_;
  std::map<std::int64_t, std::string> new_snapshots_;
};

}  // namespace stoker::queue
