#include "agent/worker/running_step.hpp"

#include <algorithm>

#include "agent/job/action_reference.hpp"
#include "agent/worker/hash_files.hpp"
#include "common/crypto.hpp"
#include "platform/system.hpp"

namespace stoker::worker {
namespace {

// The members of `github` that steps get as variables. The token is not one.
constexpr std::string_view kExported =
    " action action_path action_ref action_repository actor actor_id api_url artifacts "
    "artifacts_list base_ref env event_name event_path graphql_url head_ref job output path ref "
    "ref_name ref_protected ref_type repository repository_id repository_owner "
    "repository_owner_id retention_days run_attempt run_id run_number server_url sha state "
    "step_summary triggering_actor workflow workflow_ref workflow_sha workspace ";

void prepend_paths(StringMap& environment, const Strings& folders) {
  if (folders.empty()) return;
  const auto& system = platform::system();
  const auto added = join(folders, {&system.path_separator, 1});
  const auto& rest = environment.get(system.path_variable);
  // A step may have written its own PATH, additions and all, to GITHUB_ENV.
  if (rest.starts_with(added + system.path_separator)) return;
  environment.set(system.path_variable,
                  rest.empty() ? added : concat(added, system.path_separator, rest));
}

// What workflows written for Gitea and Forgejo count on.
void add_gitea_variables(StringMap& environment) {
  for (const auto* name : {"ENV", "OUTPUT", "PATH", "STATE", "STEP_SUMMARY"})
    environment.set(concat("GITEA_", name), environment.get(concat("GITHUB_", name)));
  if (!environment.contains("FORGEJO_ACTIONS")) return;
  for (const auto key : split(trim(kExported), ' ')) {
    if (const auto* value = environment.find(concat("GITHUB_", to_upper(key))))
      environment.set(concat("FORGEJO_", to_upper(key)), *value);
  }
}

// These take any server but github.com, *.ghe.com and *.localhost for GitHub Enterprise Server, and
// refuse to run. They never call that address: their service is ACTIONS_RESULTS_URL.
bool is_artifact_action(std::string_view uses) {
  const auto reference = parse_action_reference(uses);
  const auto repository = reference ? to_lower(reference->repository) : "";
  return repository == "actions/upload-artifact" || repository == "actions/download-artifact";
}

}  // namespace

RunningStep::RunningStep(RunningJob& running_job, std::shared_ptr<Frame> enclosing, Step definition,
                         Stage which, StepLog& step_log)
    : job(running_job),
      frame(std::move(enclosing)),
      step(std::move(definition)),
      stage(which),
      log(step_log),
      site(which == Stage::hook ? host_site() : job.site),
      paths(site->paths()),
      unique_name_(random_uuid()) {}

bool RunningStep::must_stop() {
  if (stopped) return true;
  if (Clock::now() >= deadline) {
    stopped = StopCause::timeout;
  } else if (frame->background && stage == Stage::main) {
    if (frame->background->is_cancelled || job.cancellation.requested())
      stopped = StopCause::cancellation;
  } else if (job.cancellation.requested() &&
             (!outlives_cancellation_ || job.cancellation.forced())) {
    const auto wanted = condition_holds();
    outlives_cancellation_ = wanted && *wanted;
    if (!outlives_cancellation_) stopped = StopCause::cancellation;
  }
  return stopped.has_value();
}

// As under the official runner, the steps inside a background composite action act at once.
Background* RunningStep::held_back() const {
  return stage == Stage::main && !frame->is_composite() ? frame->background.get() : nullptr;
}

void RunningStep::export_variable(std::string_view name, std::string value) {
  auto* background = held_back();
  (background != nullptr ? background->environment : job.state.environment)
      .set(name, std::move(value));
}

void RunningStep::add_path(std::string_view folder) {
  if (auto* background = held_back()) {
    background->added_paths.emplace_back(folder);
  } else {
    job.state.add_path(folder);
  }
}

void RunningStep::record(Value entry) {
  if (auto* background = held_back()) {
    background->record = std::move(entry);
  } else {
    frame->steps->set(step.id, std::move(entry));
  }
}

void RunningStep::reveal() {
  const auto& background = *frame->background;
  job.state.environment.set_all(background.environment);
  for (const auto& folder : background.added_paths) job.state.add_path(folder);
  if (background.record.truthy()) frame->steps->set(step.id, background.record);
}

// Inside a composite action, success() and failure() speak of that action alone.
Conclusion RunningStep::status() const {
  if (stage != Stage::main || !frame->is_composite()) return job.status();
  if (job.cancellation.requested() && !frame->began_cancelled) return Conclusion::cancelled;
  return frame->failed ? Conclusion::failure : Conclusion::success;
}

Object RunningStep::github_context() const {
  auto github = job.context("github").members();
  github.set("action", frame->is_composite() ? frame->outer_id : step.id);
  // A composite action's scripts see that action's.
  const auto& uses = step.script ? frame->uses : step.uses;
  const auto reference = uses.empty() ? ActionReference() : parse_action_reference(uses);
  github.set("action_repository", reference ? reference->repository : "");
  github.set("action_ref", reference ? reference->ref : "");
  if (frame->is_composite()) {
    github.set("action_path", frame->action_path.string());
    github.set("action_status", name_of(status()));
  }
  for (const auto& file : kCommandFiles) github.set(file.key, command_file(file.key).string());
  return github;
}

expression::Scope RunningStep::scope() const {
  auto contexts = job.contexts();
  contexts.set("github", github_context());
  contexts.set("env", Value::from_strings(declared_environment()));
  contexts.set("steps", Value(frame->steps));
  if (frame->is_composite()) contexts.set("inputs", frame->inputs);
  const auto hash = [workspace = job.places().workspace](const Strings& arguments) {
    return hash_files(workspace, arguments);
  };
  const auto so_far = status();
  return {std::move(contexts), hash,
          expression::Status{so_far == Conclusion::success, so_far == Conclusion::failure,
                             job.cancellation.requested()}};
}

Result<bool> RunningStep::condition_holds() const {
  if (stage == Stage::hook) return true;  // Only its own time limit ends a hook.
  if (job.cancellation.forced()) return false;
  const auto value = step.condition.evaluate(scope());
  if (!value) return invalid(value.error());
  return value->truthy();
}

StringMap RunningStep::declared_environment() const {
  if (stage == Stage::hook) return {};
  auto environment = job.state.environment;
  environment.set_all(frame->environment);
  environment.set_all(own_environment);
  return environment;
}

StringMap RunningStep::process_environment(const StringMap& additions) const {
  return environment_over(site->base_environment(*this), additions);
}

StringMap RunningStep::environment_over(StringMap base, const StringMap& additions) const {
  auto environment = std::move(base);
  environment.set_all(declared_environment());
  environment.set_all(additions);
  // Where nothing of a job may run on this machine, it must not choose a hook's programs.
  if (stage != Stage::hook || !job.order.settings.containers.is_required)
    prepend_paths(environment, job.state.added_paths);
  for (const auto& [key, value] : github_context()) {
    const bool printable = value.is(Value::Kind::string) || value.is(Value::Kind::boolean);
    if (printable && contains(kExported, concat(" ", key, " "))) {
      environment.set(concat("GITHUB_", to_upper(key)), value.to_string());
    }
  }
  for (const auto& [key, value] : job.context("runner").members()) {
    environment.set(concat("RUNNER_", to_upper(key)), value.to_string());
  }
  environment.set_all(job.order.job.step_variables);
  if (job.order.job.step_variables.contains("GITEA_ACTIONS")) add_gitea_variables(environment);
  if (!job.order.job.action_service && is_artifact_action(step.uses) &&
      environment.get("GITHUB_SERVER_URL") != "https://github.com")
    environment.set("GITHUB_SERVER_URL", "http://artifacts.localhost");
  environment.set("GITHUB_ACTIONS", "true");
  if (!environment.contains("CI")) environment.set("CI", "true");
  return environment;
}

Path RunningStep::command_file(std::string_view key) const {
  const auto file = std::ranges::find(kCommandFiles, key, &CommandFile::key);
  return job.places().command_files() / concat(file->prefix, unique_name_);
}

Path RunningStep::temporary_path(std::string_view suffix) const {
  return job.places().temp / concat(unique_name_, suffix);
}

}  // namespace stoker::worker
