#pragma once

#include <functional>

#include "agent/worker/job/running_job.hpp"

namespace stoker::worker {

// A stage that an action has left to run at the end of the job.
using PostStage = std::function<Task<Conclusion>(StepLog&)>;

// Of a step that runs beside the job's main line.
struct Background {
  bool is_cancelled = false;  // By a `cancel` step.
  // What the job does not see until a step has waited for this one.
  StringMap environment{KeyCase::exact};
  Strings added_paths;
  Value record;
};

// What a list of steps shares: the job's own, or that of one use of a composite action.
struct Frame {
  std::string file;
  std::shared_ptr<Object> steps = std::make_shared<Object>();
  // Those of one top-level step, the last registered first to run.
  std::vector<PostStage>* post_stages = nullptr;
  std::shared_ptr<Background> background;  // In a background step, at any depth.

  // For a composite action.
  int depth = 0;
  std::string outer_id;
  std::string id_path;  // The ids of all the steps around it.
  std::string uses;
  Path action_path;
  Value inputs;
  StringMap environment;  // The `env` of the steps around it.
  Deadline deadline = kNever;
  bool failed = false;
  bool began_cancelled = false;

  [[nodiscard]] bool is_composite() const { return depth > 0; }
};

enum class Stage : std::uint8_t { pre, main, post, hook };
// The last two have been logged already. After misconduct, the step's further output is dropped.
enum class StopCause : std::uint8_t { timeout, cancellation, silence, misconduct };

// One stage of one step, while it runs.
class RunningStep {
 public:
  RunningStep(RunningJob& running_job, std::shared_ptr<Frame> enclosing, Step definition,
              Stage which, StepLog& step_log);

  RunningJob& job;
  const std::shared_ptr<Frame> frame;
  const Step step;
  const Stage stage;
  StepLog& log;
  const std::shared_ptr<Site> site;
  PathMap paths;  // What the files that its programs name are called here.

  StringMap own_environment;  // The step's `env`, evaluated.
  StringMap outputs;
  // Shared by an action's stages.
  std::shared_ptr<StringMap> saved_state = std::make_shared<StringMap>();
  bool command_failed = false;    // It runs on, and fails when it ends.
  bool could_not_decide = false;  // Its `if`, or at the top level its `env`, is faulty.

  Deadline deadline = kNever;
  std::optional<StopCause> stopped;

  // Whether its processes must end now. Once they must, `stopped` says why.
  bool must_stop();

  // For later steps. What a background step leaves is held back until reveal().
  void export_variable(std::string_view name, std::string value);
  void add_path(std::string_view folder);
  void record(Value entry);  // In the `steps` context.
  void reveal();

  [[nodiscard]] expression::Scope scope() const;
  [[nodiscard]] Error invalid(const Error& error) const {
    return template_error(error, frame->file);
  }
  [[nodiscard]] Result<bool> condition_holds() const;

  // The `env` context.
  [[nodiscard]] StringMap declared_environment() const;
  // `base` with the step's variables. `additions` win over `env`, but not over the runner's own.
  [[nodiscard]] StringMap environment_over(StringMap base, const StringMap& additions) const;
  // For a program at the step's site.
  [[nodiscard]] StringMap process_environment(const StringMap& additions = {}) const;
  // For a key of kCommandFiles.
  [[nodiscard]] Path command_file(std::string_view key) const;
  // A name in the job's temporary folder that no other step uses.
  [[nodiscard]] Path temporary_path(std::string_view suffix) const;

 private:
  [[nodiscard]] Background* held_back() const;
  [[nodiscard]] Object github_context() const;
  [[nodiscard]] Conclusion status() const;

  std::string unique_name_;
  bool outlives_cancellation_ = false;
};

struct CommandFile {
  std::string_view key;  // In the github context.
  std::string_view prefix;
};
inline constexpr std::array kCommandFiles{CommandFile{"path", "add_path_"},
                                          CommandFile{"env", "set_env_"},
                                          CommandFile{"step_summary", "step_summary_"},
                                          CommandFile{"state", "save_state_"},
                                          CommandFile{"output", "set_output_"},
                                          CommandFile{"artifacts", "artifacts_"},
                                          CommandFile{"artifacts_list", "artifacts_list_"}};

}  // namespace stoker::worker
