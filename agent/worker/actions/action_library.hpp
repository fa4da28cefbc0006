#pragma once

#include <set>

#include "agent/fetch/supplier.hpp"
#include "agent/job/step_names.hpp"
#include "agent/worker/step/step_tools.hpp"
#include "agent/workflow/action.hpp"

namespace stoker::worker {

inline constexpr int kDeepestComposite = 9;

struct LoadedAction {
  workflow::Action definition;
  Path directory;
  std::string file;  // For messages.

  // The script or entry point of that stage.
  [[nodiscard]] const std::string& entry_of(Stage stage) const;
};

// Where a job's actions come from: its workspace, or other repositories.
class ActionLibrary {
 public:
  ActionLibrary(const Supplies& supplies, const executor::Places& places, const Job& job);

  // Whether a folder stands in for it, and so also for a built-in one.
  [[nodiscard]] bool is_replaced(const ActionReference& action) const;

  // One of another repository must have been fetched.
  [[nodiscard]] Result<LoadedAction> load(const ActionReference& reference) const;
  // The step as it is for its pre stage, if it has one. Only an action that has been fetched can.
  [[nodiscard]] std::optional<Step> pre_stage_of(const Step& step, int depth = 0) const;

  // Those that `steps` use and that are neither local nor built in.
  Task<Result<>> fetch_for(ActiveStep& step, const std::vector<Step>& steps);
  // Side by side, and then those that composite actions among them use. Each once a job.
  Task<Result<>> fetch(ActiveStep& step, std::vector<ActionReference> actions);

 private:
  [[nodiscard]] bool is_remote(const ActionReference& action) const;
  [[nodiscard]] Result<std::vector<ActionReference>> remote_actions_of(
      const std::vector<Step>& steps) const;
  Task<Result<>> fetch_levels(ActiveStep& step, std::vector<ActionReference> actions);
  Task<Result<>> fetch_level(const fetch::Context& context, StepLog& log,
                             const std::vector<ActionReference>& actions);
  Task<Result<>> copy_folder(const fetch::Context& context, StepLog& log,
                             const ActionFolder& folder);
  Task<Result<>> download(const fetch::Context& context, StepLog& log,
                          const fetch::ResolvedAction& action);

  const Supplies& supplies_;
  const executor::Places& places_;
  const Overrides& overrides_;
  workflow::Dialect dialect_;
  std::set<std::string> fetched_;
  bool is_fetching_ = false;
  Notifier fetching_ended_;
};

}  // namespace stoker::worker
