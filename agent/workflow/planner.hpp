#pragma once

#include <map>
#include <optional>

#include "agent/job/result.hpp"
#include "agent/workflow/job_builder.hpp"

namespace stoker::workflow {

struct PlannedJob {
  std::string key;  // Unique in its run, and the same in every plan of it.
  std::string id;   // As in the workflow. Inside a called workflow, "caller/id".
  JobInstance instance;
  // Set if the job is not to run: it is skipped, cannot be set up, or is to be cancelled.
  std::optional<JobResult> verdict;
};

// The jobs that have been started or queued, by key, with the results of those that have ended.
using Progress = std::map<std::string, std::optional<JobResult>>;

struct Plan {
  // Those whose turn has come, ended ones included.
  std::vector<PlannedJob> jobs;
  std::optional<Conclusion> conclusion;  // Once all have ended.
};

// Decides which jobs of a run are due. It keeps no state: a plan follows from the submission and
// the progress alone, so a restarted daemon arrives at the same one.
class Planner {
 public:
  // Refuses whatever is known to be wrong before a job has run.
  static Result<Planner> create(Submission submission, std::string_view runner_os);

  [[nodiscard]] Plan plan(const Progress& progress) const;
  [[nodiscard]] Job build(const PlannedJob& job) const {
    return build_job(job.instance, submission_);
  }
  [[nodiscard]] const Submission& submission() const { return submission_; }

 private:
  class Walk;

  Submission submission_;
  WorkflowSet workflows_;
  std::string runner_os_;
  Value inputs_;
};

}  // namespace stoker::workflow
