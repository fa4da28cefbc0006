#pragma once

#include "agent/worker/state/job_folders.hpp"
#include "agent/worker/state/step_stop.hpp"
#include "agent/worker/step/evaluator.hpp"
#include "agent/worker/step/step_view.hpp"
#include "platform/process.hpp"

namespace stoker::worker {

// The parts of one stage of one step, while it runs. It gives no way to the job's services, which
// whoever does the stage's work brings along. A StepRunner makes it.
struct ActiveStep {
  const std::shared_ptr<Frame> frame;
  const Step definition;
  const Stage stage;
  StepLog& log;
  const executor::Places& places;
  SpareRoom& spare_room;
  const CommandFiles files;
  StepView view;
  StepEffects effects;
  StepStop stop;

  enum class Decision : std::uint8_t { open, due, skipped, faulty };
  Decision decision = Decision::open;             // By its `env` and `if`.
  std::optional<platform::Command> last_command;  // For a shell, if the step is held.

  ActiveStep(EventLoop& loop, const JobView& job, JobState& state, JobFolders& folders,
             std::shared_ptr<Frame> enclosing, Step step, Stage which, StepLog& step_log);

  // Of the contexts as they are now.
  [[nodiscard]] Evaluator evaluator() { return {view.scope(), places.workspace, stop.token()}; }
  [[nodiscard]] Error invalid(const Error& error) const {
    return template_error(error, frame->file);
  }
  // The ids of the steps around it, and its own.
  [[nodiscard]] std::string id_path() const { return concat(frame->id_path, "/", definition.id); }

  // Leaves `work` for the end of the job, with this step's `env`, inputs and saved state.
  void leave_post_stage(const Template& condition, StepWork work) const;
};

}  // namespace stoker::worker
