#pragma once

#include <climits>
#include <memory>

#include "agent/workflow/progress.hpp"

namespace stoker::workflow {

// Decides which jobs of a run are due. It remembers what it has worked out, so that a step costs
// little in a large run. But all of that follows from the submission and the progress, so a new
// planner that is given the same progress takes up where an old one stopped.
class Planner {
 public:
  // Refuses whatever is known to be wrong before a job has run. Jobs for another system than
  // `runner_os` are skipped, unless that is empty.
  static Result<Planner> create(Submission submission, std::string_view runner_os);
  // For a run that has been accepted. What is wrong with one job then fails that job alone.
  static Result<Planner> resume(Submission submission, std::string_view runner_os);

  Planner(Planner&&) noexcept;
  Planner& operator=(Planner&&) noexcept;
  ~Planner();

  // Record the changes in the progress and call it again, until they are empty. A new planner's
  // first answers also name the jobs that are recorded but have not ended. `changed` has the keys
  // of the jobs and claims that have changed since the last call, and the cost follows from those.
  Changes advance(const Progress& progress, const Strings& changed);
  // For a caller that does not know what has changed. It looks at all that is under way.
  Changes advance(const Progress& progress);
  // For a job that advance() has named, and that has not ended.
  [[nodiscard]] Result<Job> build(const std::string& key) const;
  [[nodiscard]] const Submission& submission() const;

  struct Expected {
    int stage = 1;  // It comes after jobs of the stage before.
    PlannedJob job;
  };
  // The run as it would go if every job succeeded, and none set an output. If it is given,
  // `matrices` gets those that are met on the way, callers' too, with all their rows.
  [[nodiscard]] std::vector<Expected> rehearse(std::vector<Rows>* matrices = nullptr) const {
    return rehearse(INT_MAX, matrices);
  }

 private:
  struct State;
  explicit Planner(std::unique_ptr<State> state);
  [[nodiscard]] std::vector<Expected> rehearse(int stages, std::vector<Rows>* matrices) const;

  std::unique_ptr<State> state_;
};

}  // namespace stoker::workflow
