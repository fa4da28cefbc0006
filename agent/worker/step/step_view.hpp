#pragma once

#include "agent/worker/state/cancellation.hpp"
#include "agent/worker/state/job_contexts.hpp"
#include "agent/worker/step/command_files.hpp"
#include "agent/worker/step/frame.hpp"

namespace stoker::worker {

// A job as its steps can see it.
struct JobView {
  const Job& definition;
  const JobState& state;
  const JobContexts& contexts;
  const Cancellation& cancellation;

  [[nodiscard]] Conclusion status() const;
  // For an expression outside any step.
  [[nodiscard]] expression::Scope scope() const {
    return {contexts.all(state.environment, status())};
  }
};

// What one stage of a step sees: its contexts, and its programs' variables. It changes nothing.
class StepView {
 public:
  StepView(JobView job, const Frame& frame, const Step& step, Stage stage,
           const CommandFiles& files)
      : job_(job), frame_(frame), step_(step), stage_(stage), files_(files) {}

  Environment own_environment;  // The step's `env`, once it is evaluated.

  // Without hashFiles, which an Evaluator adds.
  [[nodiscard]] expression::Scope scope() const;
  // The `env` context.
  [[nodiscard]] Environment declared_environment() const;
  // One of those, without a copy of all.
  [[nodiscard]] std::string declared_variable(std::string_view name) const;
  // `base` with the step's variables. `additions` win over `env`, but not over the runner's own.
  [[nodiscard]] Environment environment_over(Environment base,
                                             const StringMap& additions = {}) const;

 private:
  [[nodiscard]] Object github_context() const;
  [[nodiscard]] Conclusion status() const;

  JobView job_;
  const Frame& frame_;
  const Step& step_;
  Stage stage_;
  const CommandFiles& files_;
};

}  // namespace stoker::worker
