#pragma once

#include <map>
#include <memory>
#include <set>

#include "agent/executor/places.hpp"
#include "agent/fetch/cache/cache.hpp"
#include "agent/fetch/cache/tool_cache.hpp"
#include "agent/fetch/supplier.hpp"
#include "agent/journal/writer.hpp"
#include "agent/worker/job/cancellation.hpp"
#include "agent/worker/output/step_log.hpp"
#include "agent/worker/site.hpp"

namespace stoker::worker {

namespace containers {
class JobContainers;
}  // namespace containers

class ProblemMatcher;
using Matchers = std::vector<std::shared_ptr<ProblemMatcher>>;

inline constexpr std::string_view kTrackingVariable = "RUNNER_TRACKING_ID";

// What one step leaves for the next.
struct JobState {
  StringMap environment;  // Workflow and job `env`, and what was written to GITHUB_ENV.
  Strings added_paths;    // Newest first.
  Matchers matchers;
  std::string default_shell;
  std::string default_directory;
  std::set<std::string> fetched_actions;
  bool is_fetching_actions = false;
  // By the path of step ids that leads to an action. Its first stage makes the entry.
  std::map<std::string, std::shared_ptr<StringMap>> action_states;
  // By a script's extension: a file that the script reads first.
  StringMap shell_hooks;
  std::map<int, Path> nodes;  // By major version.
  bool failed = false;

  std::size_t bytes_kept_for_commands = 0;
  bool output_withheld = false;  // A secret could not be registered, so nothing is safe to show.

  void add_path(std::string_view folder);
};

// What all the steps of a job share.
class RunningJob {
 public:
  RunningJob(EventLoop& event_loop, const WorkOrder& work_order, journal::Writer& writer,
             Cancellation& stop);

  EventLoop& loop;
  const WorkOrder& order;
  journal::Writer& journal;
  Cancellation& cancellation;
  std::unique_ptr<fetch::Supplier> supplier;
  fetch::Cache cache;
  fetch::ToolCache tool_cache;
  StringMap runner_environment;
  JobState state;
  std::shared_ptr<containers::JobContainers> containers;
  std::shared_ptr<Site> site = host_site();  // Of the workflow's steps.

  // Makes the job's folders and completes its contexts with their paths.
  Result<> prepare();
  // Goes on in an empty workspace, because this one holds something that cannot be removed.
  Result<> move_to_fresh_workspace();

  [[nodiscard]] const executor::Places& places() const { return places_; }

  [[nodiscard]] Conclusion status() const;
  // All but `steps`.
  [[nodiscard]] Object contexts() const { return contexts(state.environment); }
  [[nodiscard]] Object contexts(const StringMap& environment) const;
  [[nodiscard]] const Value& context(std::string_view name) const { return contexts_.get(name); }
  // Sets a member of the `job` context.
  void describe(std::string_view key, Value value);
  // Where shells and tools are looked for. A PATH set through `env` does not count.
  [[nodiscard]] std::string search_path() const;

  // Also mends what an earlier step has deleted or changed.
  [[nodiscard]] Result<> restore_temp() const;
  // Logs why the job was cancelled, unless that has been done.
  void announce_cancellation(StepLog& log);

 private:
  executor::Places places_;
  Object contexts_;
  std::string event_json_;
  bool cancellation_announced_ = false;
};

// For an expression that failed in a job: GitHub's wording, with the position.
Error template_error(const Error& error, std::string_view file);

}  // namespace stoker::worker
