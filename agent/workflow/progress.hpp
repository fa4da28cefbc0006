#pragma once

#include <map>
#include <optional>

#include "agent/job/result.hpp"
#include "agent/workflow/job_builder.hpp"

// What a queue and the planner tell each other about a run.
namespace stoker::workflow {

// A job's or a workflow's request for its turn in a concurrency group.
struct Claim {
  std::string key;  // Unique in its run.
  std::string group;
  bool cancels_in_progress = false;
  bool lets_others_wait = false;  // `queue: max`
};

struct ClaimState {
  bool admitted = false;
  bool released = false;
  std::string cancellation;  // Why it has lost its place, if it has.

  bool operator==(const ClaimState&) const = default;
};

// All that the queue has recorded.
struct Progress {
  // By key, with the results of those that have ended.
  std::map<std::string, std::optional<JobResult>> jobs;
  std::map<std::string, ClaimState> claims;
};

struct PlannedJob {
  std::string key;  // Unique in its run, and the same after a restart.
  std::string id;   // As in the workflow. Inside a called workflow, "caller/id".
  JobInstance instance;
  bool held = false;  // It waits for a claim to be admitted.
  // Set if the job is not to run: it is skipped, cannot be set up, or is to be cancelled.
  std::optional<JobResult> verdict;
  std::optional<Error> error;  // Why it cannot be set up.
};

// What the queue has to record and act on.
struct Changes {
  // Those whose turn has come, or whose `held` or `verdict` has changed. One that is running ends
  // as it ends, whatever the verdict.
  std::vector<PlannedJob> jobs;
  std::vector<Claim> claims;
  Strings released_claims;
  std::optional<Conclusion> conclusion;  // Once all jobs have ended.
  Object outcomes;         // Then too: each job's result and outputs, as `needs` would show them.
  std::size_t visits = 0;  // The work that it took: how many jobs and rows were looked at.

  // Those of its jobs and claims.
  [[nodiscard]] Strings keys() const;
  [[nodiscard]] bool empty() const {
    return jobs.empty() && claims.empty() && released_claims.empty();
  }
};

// For a queue in which nothing else competes: records every claim as admitted, and every verdict as
// its job's result.
void record_unopposed(const Changes& changes, Progress& progress);

}  // namespace stoker::workflow
