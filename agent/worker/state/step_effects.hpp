#pragma once

#include "agent/expression/value.hpp"
#include "agent/worker/state/job_state.hpp"
#include "common/result.hpp"

namespace stoker::worker {

// What the job does not see of a background step until another has waited for it.
struct HeldBack {
  // On every system, the official runner makes one of names that differ only in case here.
  StringMap environment{KeyCase::ignored};
  Strings added_paths;  // Newest first.
  Value record;         // For the `steps` context.
};

// What one stage of a step leaves behind, through commands, files or a built-in action.
class StepEffects {
 public:
  // `held_back` may be null. `action` is the path of step ids to it, or empty for a script.
  StepEffects(JobState& job, HeldBack* held_back, std::string action)
      : job_(job), held_back_(held_back), action_(std::move(action)) {}

  StringMap outputs;
  Strings listed_paths;         // By commands and GITHUB_PATH, oldest first.
  bool command_failed = false;  // The step runs on, and fails when it ends.

  void export_variable(std::string_view name, std::string value);
  void add_path(std::string_view folder);
  // All in one go, or none if they are too many.
  Result<> add_listed_paths();
  // Sets a value in outputs, exported() or saved_state(), unless the job holds too much already.
  Result<> keep(StringMap& map, std::string_view name, std::string_view value);
  // For a stage that is not entered in `steps`: what nothing can read does not count.
  void discard_outputs();
  StringMap& exported();
  // Shared by an action's stages.
  StringMap& saved_state() { return action_.empty() ? unread_state_ : job_.action_states[action_]; }
  // True for the first of an action's stages that asks.
  bool begin_action() { return job_.begun_actions.insert(action_).second; }
  // Enters the step in `steps`.
  void record(Object& steps, std::string_view id, Value entry);

  // Lets the job see what was held back.
  void reveal(Object& steps, std::string_view id);

 private:
  Strings& added_paths();

  JobState& job_;
  HeldBack* held_back_;
  std::string action_;
  StringMap unread_state_;
  std::size_t passing_bytes_ = 0;  // What discard_outputs() would free.
};

// Steps may not set it: it would inject code into every later node action.
bool is_blocked_variable(std::string_view name);

}  // namespace stoker::worker
