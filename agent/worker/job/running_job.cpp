#include "agent/worker/job/running_job.hpp"

#include "agent/expression/json_text.hpp"
#include "agent/fetch/git/git.hpp"
#include "agent/worker/containers/job_containers.hpp"
#include "platform/system.hpp"

namespace stoker::worker {
namespace {

StringMap environment_for(const WorkOrder& order) {
  auto environment = platform::environment();
  fetch::forget_enclosing_repository(environment);
  environment.set(kTrackingVariable, order.tracking_id);
  return environment;
}

}  // namespace

void JobState::add_path(std::string_view folder) {
  std::erase(added_paths, folder);
  added_paths.emplace(added_paths.begin(), folder);
}

RunningJob::RunningJob(EventLoop& event_loop, const WorkOrder& work_order, journal::Writer& writer,
                       Cancellation& stop)
    : loop(event_loop),
      order(work_order),
      journal(writer),
      cancellation(stop),
      supplier(fetch::make_supplier(work_order, nullptr)),
      cache(work_order.settings.cache_directory, work_order.settings.cache_size),
      tool_cache(work_order.settings.tool_cache, work_order.settings.tool_cache_size),
      runner_environment(environment_for(work_order)),
      state{.environment = StringMap(platform::system().name_case)},
      contexts_(work_order.job.contexts.members()) {
  containers = std::make_shared<containers::JobContainers>(*this);
}

Result<> RunningJob::prepare() {
  STOKER_LET(places, executor::prepare_places(order));
  places_ = std::move(places);

  auto github = contexts_.get("github").members();
  event_json_ = expression::to_json_text(github.get("event").members());
  github.set("token", order.job.token);
  github.set("workspace", places_.workspace.string());
  github.set("event_path", places_.event_file().string());
  contexts_.set("github", std::move(github));

  Object runner{{"os", platform::system().os},
                {"arch", platform::system().architecture},
                {"name", order.settings.runner_name},
                {"environment", "self-hosted"},
                {"tool_cache", places_.tool_cache.string()},
                {"temp", places_.temp.string()},
                {"workspace", places_.workspace.parent_path().string()}};
  if (order.job.debug) runner.set("debug", "1");
  contexts_.set("runner", std::move(runner));
  contexts_.set("secrets", Value::from_strings(order.job.secrets));
  return success();
}

Result<> RunningJob::move_to_fresh_workspace() {
  const auto old = places_.workspace.string();
  STOKER_TRY(executor::give_up_on(places_.workspace));
  STOKER_TRY(prepare());
  // The job's `env` may have been evaluated with github.workspace in it.
  for (const auto& name : state.environment.keys())
    state.environment.set(
        name, replace_all(state.environment.get(name), old, places_.workspace.string()));
  return success();
}

Conclusion RunningJob::status() const {
  if (cancellation.requested()) return Conclusion::cancelled;
  return state.failed ? Conclusion::failure : Conclusion::success;
}

Object RunningJob::contexts(const StringMap& environment) const {
  auto contexts = contexts_;
  auto job = contexts.get("job").members();
  job.set("status", name_of(status()));
  contexts.set("job", std::move(job));
  contexts.set("env", Value::from_strings(environment));
  return contexts;
}

void RunningJob::describe(std::string_view key, Value value) {
  auto job = contexts_.get("job").members();
  job.set(key, std::move(value));
  contexts_.set("job", std::move(job));
}

std::string RunningJob::search_path() const {
  auto folders = state.added_paths;
  folders.push_back(runner_environment.get(platform::system().path_variable));
  return join(folders, {&platform::system().path_separator, 1});
}

Result<> RunningJob::restore_temp() const {
  if (!platform::is_folder(places_.command_files())) {
    STOKER_TRY(platform::make_private_directory(places_.temp));
    STOKER_TRY(platform::make_directory(places_.command_files()));
  }
  // Comparing is far cheaper than writing: ext4 flushes a file that was emptied and filled again.
  const auto event_file = places_.event_file();
  const auto existing = platform::read_file(event_file, event_json_.size());
  if (existing && *existing == event_json_) return success();
  STOKER_TRY(platform::make_directory(event_file.parent_path()));
  return platform::write_file(event_file, event_json_);
}

void RunningJob::announce_cancellation(StepLog& log) {
  if (cancellation.requested() && !std::exchange(cancellation_announced_, true)) {
    log.error(cancellation.reason());
  }
}

Error template_error(const Error& error, std::string_view file) {
  const auto [line, column] = error.position;
  const auto place =
      line == 0 ? std::string() : concat(file, " (Line: ", line, ", Col: ", column, "): ");
  return {.fault = error.fault,
          .message = concat("The template is not valid. ", place, error.message),
          .advice = error.advice};
}

}  // namespace stoker::worker
