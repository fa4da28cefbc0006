#pragma once

#include <functional>

#include "agent/job/job.hpp"
#include "agent/job/result.hpp"
#include "agent/worker/state/step_effects.hpp"
#include "common/async/stop_token.hpp"

namespace stoker::worker {

struct ActiveStep;
struct Frame;

enum class Stage : std::uint8_t { pre, main, post, hook };

// What a stage does. An error is logged and fails the step.
using StepWork = std::function<Task<Result<Conclusion>>(ActiveStep&)>;

// A stage that an action has left to run at the end of the job.
struct PostStage {
  std::shared_ptr<Frame> frame;
  Step definition;  // With the post stage's condition.
  StepWork work;
};

// Of a step that runs beside the job's main line.
struct Background {
  StopToken cancelled;  // By a `cancel` step.
  HeldBack held_back;
};

// What a list of steps shares: the job's own, or that of one use of a composite action.
struct Frame {
  std::string file;
  std::shared_ptr<Object> steps = std::make_shared<Object>();
  // Where its steps leave theirs: one top-level step, or those of a composite action.
  std::vector<PostStage>* post_stages = nullptr;
  std::shared_ptr<Background> background;  // In a background step, at any depth.

  // For a composite action.
  int depth = 0;
  std::string outer_id;
  std::string id_path;  // The ids of all the steps around it.
  std::string uses;
  Strings step_ids;  // Of its own steps.
  Path action_path;
  Value inputs;
  Environment environment;  // The `env` of the steps around it.
  Deadline deadline = kNever;
  bool failed = false;
  bool began_cancelled = false;

  [[nodiscard]] bool is_composite() const { return depth > 0; }
};

}  // namespace stoker::worker
