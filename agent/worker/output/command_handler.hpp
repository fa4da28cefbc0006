#pragma once

#include "agent/executor/path_map.hpp"
#include "agent/worker/output/annotations.hpp"
#include "agent/worker/output/step_log.hpp"
#include "agent/worker/output/workflow_command.hpp"
#include "agent/worker/state/step_effects.hpp"
#include "agent/worker/state/step_stop.hpp"

namespace stoker::worker {

// What must be known of a program to understand what it prints.
struct OutputSource {
  executor::PathMap paths;  // What it calls this machine's folders.
  Path workspace;
  Repository repository;
  // A variable's, in the runner's environment and in the step's `env`.
  std::function<Strings(std::string_view name)> values_of;
};

// Carries out the workflow commands that one step prints.
class CommandHandler {
 public:
  CommandHandler(const OutputSource& source, StepLog& log, StepStop& stop, StepEffects& effects,
                 JobState& state)
      : source_(source),
        log_(log),
        stop_(stop),
        effects_(effects),
        state_(state),
        echo_(log.job().debug),
        matchers_(state.matchers) {}

  // The job's, in the order in which this step tries them.
  [[nodiscard]] const Matchers& matchers() const { return matchers_; }

  // False if the line is ordinary output. A command that is `cut_short` is refused.
  bool handle(std::string_view line, bool cut_short);

 private:
  struct Entry;
  static const Entry* entry_named(std::string_view name);
  void run(const Entry& entry, const WorkflowCommand& command, std::string_view line,
           bool cut_short);

  Result<> add_mask(const WorkflowCommand& command);
  Result<> add_matcher(const WorkflowCommand& command);
  Result<> add_path(const WorkflowCommand& command);
  Result<> annotate(const WorkflowCommand& command);
  Result<> begin_group(const WorkflowCommand& command);
  Result<> debug(const WorkflowCommand& command);
  Result<> echo(const WorkflowCommand& command);
  Result<> end_group(const WorkflowCommand& command);
  Result<> remove_matcher(const WorkflowCommand& command);
  Result<> save_state(const WorkflowCommand& command);
  Result<> set_env(const WorkflowCommand& command);
  Result<> set_output(const WorkflowCommand& command);
  Result<> stop_commands(const WorkflowCommand& command);

  Result<> register_secret(std::string_view secret);
  Result<> store_pair(const WorkflowCommand& command, StringMap& map);
  Result<> charge(std::size_t bytes);
  void remove_matcher_of(std::string_view owner);
  [[nodiscard]] bool is_set_to(std::string_view variable, const Strings& words) const;
  [[nodiscard]] Result<> require_unsecure_commands(const WorkflowCommand& command) const;

  const OutputSource& source_;
  StepLog& log_;
  StepStop& stop_;
  StepEffects& effects_;
  JobState& state_;
  bool echo_;
  Matchers matchers_;
  std::optional<std::string> stop_token_;
};

}  // namespace stoker::worker
