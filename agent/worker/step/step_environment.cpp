// The variables that a step's programs get.
#include "agent/job/action_reference.hpp"
#include "agent/worker/step/running_step.hpp"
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

void add_twins(StringMap& environment, const VariableTwins& twins) {
  auto names = twins.names;
  if (names.empty()) {
    for (const auto key : split(trim(kExported), ' ')) names.push_back(to_upper(key));
  }
  for (const auto& name : names) {
    if (const auto* value = environment.find("GITHUB_" + name))
      environment.set(twins.prefix + name, *value);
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
  for (const auto& twins : job.order.job.variable_twins) add_twins(environment, twins);
  if (!job.order.job.action_service && is_artifact_action(step.uses) &&
      environment.get("GITHUB_SERVER_URL") != "https://github.com")
    environment.set("GITHUB_SERVER_URL", "http://artifacts.localhost");
  environment.set("GITHUB_ACTIONS", "true");
  if (!environment.contains("CI")) environment.set("CI", "true");
  return environment;
}

}  // namespace stoker::worker
