// The variables that a step's programs get.
#include "agent/job/action_reference.hpp"
#include "agent/worker/step/step_view.hpp"

namespace stoker::worker {
namespace {

// The members of `github` that steps get as variables. The token is not one.
constexpr std::string_view kExported =
    " action action_path action_ref action_repository actor actor_id api_url artifacts "
    "artifacts_list base_ref env event_name event_path graphql_url head_ref job output path ref "
    "ref_name ref_protected ref_type repository repository_id repository_owner "
    "repository_owner_id retention_days run_attempt run_id run_number server_url sha state "
    "step_summary triggering_actor workflow workflow_ref workflow_sha workspace ";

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

Environment StepView::declared_environment() const {
  if (stage_ == Stage::hook) return {};
  auto environment = job_.state.environment;
  environment.set_all(frame_.environment);
  environment.set_all(own_environment);
  return environment;
}

std::string StepView::declared_variable(std::string_view name) const {
  if (stage_ == Stage::hook) return {};
  if (const auto* own = own_environment.find(name)) return *own;
  const auto* around = frame_.environment.find(name);
  return around != nullptr ? *around : job_.state.environment.get(name);
}

Environment StepView::environment_over(Environment base, const StringMap& additions) const {
  auto environment = std::move(base);
  environment.set_all(declared_environment());
  environment.set_all(additions);
  environment.erase("");  // GITHUB_ENV can leave a value with no name.
  if (stage_ != Stage::hook) environment.prepend_to_path(job_.state.added_paths);
  for (const auto& [key, value] : github_context()) {
    const bool printable = value.is(Value::Kind::string) || value.is(Value::Kind::boolean);
    if (printable && contains(kExported, concat(" ", key, " "))) {
      environment.set(concat("GITHUB_", to_upper(key)), value.to_string());
    }
  }
  for (const auto& [key, value] : job_.contexts.get("runner").members()) {
    environment.set(concat("RUNNER_", to_upper(key)), value.to_string());
  }
  environment.set_all(job_.definition.step_variables);
  for (const auto& twins : job_.definition.variable_twins) add_twins(environment, twins);
  if (!job_.definition.action_service && is_artifact_action(step_.uses) &&
      environment.get("GITHUB_SERVER_URL") != "https://github.com")
    environment.set("GITHUB_SERVER_URL", "http://artifacts.localhost");
  // The real checkout asks the server, which has no commit that was made for a snapshot.
  if (const auto& head = job_.definition.snapshot.head;
      !head.empty() && contains(to_lower(step_.uses), "/checkout@"))
    environment.set("GITHUB_SHA", head);
  environment.set("GITHUB_ACTIONS", "true");
  if (!environment.contains("CI")) environment.set("CI", "true");
  return environment;
}

}  // namespace stoker::worker
