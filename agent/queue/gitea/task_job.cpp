#include "agent/queue/gitea/task_job.hpp"

#include <algorithm>

#include "agent/job/token_login.hpp"
#include "agent/queue/gitea/payload.hpp"
#include "agent/queue/gitea/protocol.hpp"

namespace stoker::queue::gitea {
namespace {

// What a label without a place means to forgejo-runner. stoker always names the place.
constexpr std::string_view kForgejosUsualImage = "node:22-bookworm";

// Forgejo is giving up Gitea's names for these.
std::string servers_own(const Value& context, std::string_view name) {
  for (const auto* prefix : {"forgejo_", "gitea_", ""}) {
    if (auto value = context[concat(prefix, name)].to_string(); !value.empty()) return value;
  }
  return {};
}

// A server that keeps the actions itself names its public address, which may not be the runner's.
std::string actions_url_of(const Value& context) {
  const auto url = servers_own(context, "default_actions_url");
  if (url.empty()) return "https://github.com";
  const bool is_own = http::below(url, "") == http::below(context["server_url"].to_string(), "");
  return is_own ? "" : url;
}

Template token_variables(const std::string& token) {
  Template variables{.kind = Template::Kind::mapping};
  for (const auto* name : {"FORGEJO_TOKEN", "GITHUB_TOKEN"}) {
    variables.children.push_back(Template::literal(name));
    variables.children.push_back(Template::literal(token));
  }
  return variables;
}

Strings names_in(const Value& runs_on) {
  if (runs_on.is(Value::Kind::object)) return names_in(runs_on["labels"]);
  Strings names;
  for (const auto& name : runs_on.is_primitive() ? Array{runs_on} : runs_on.items()) {
    if (name.truthy()) names.push_back(name.to_string());
  }
  return names;
}

}  // namespace

Value context_of(const Value& task, const Registration& runner) {
  Object github;
  for (const auto& [key, value] : task["context"].members()) {
    if (!key.ends_with("token")) github.set(key, value);
  }
  github.set("server_url", runner.url);
  github.set("api_url", runner.url + "/api/v1");
  if (!github.get("triggering_actor").truthy()) github.set("triggering_actor", github.get("actor"));
  return github;
}

StringMap strings_in(const Value& object) {
  StringMap strings;
  for (const auto& [name, value] : object.members()) strings.set(name, value.to_string());
  return strings;
}

void connect_to_server(Job& job, const Value& task, const Registration& runner) {
  const auto& context = task["context"];
  job.token = context["token"].to_string();
  // A called workflow gets these whatever its caller passes.
  for (const auto* name : {"GITHUB_TOKEN", "GITEA_TOKEN", "FORGEJO_TOKEN"}) {
    if (task["secrets"][name].truthy()) job.secrets.set(name, task["secrets"][name].to_string());
  }
  auto runtime_token = servers_own(context, "runtime_token");
  if (runtime_token.empty()) runtime_token = job.token;
  job.masks.insert(job.masks.end(), {runtime_token, basic_login_for(job.token)});
  job.actions_url = actions_url_of(context);
  job.action_variables = {{"ACTIONS_RUNTIME_URL", runner.url + "/api/actions_pipeline/"},
                          {"ACTIONS_RESULTS_URL", runner.url + "/"},
                          {"ACTIONS_RUNTIME_TOKEN", runtime_token}};
  job.step_variables = {{"GITEA_ACTIONS", "true"},
                        {"GITEA_ACTIONS_RUNNER_VERSION", runner_version()}};
  job.variable_twins = {{"GITEA_", {"ENV", "OUTPUT", "PATH", "STATE", "STEP_SUMMARY"}}};
  // A label gives a job a container that it has not asked for, and it may count on bash.
  job.prefers_bash = true;
  if (is_from_forgejo(task)) {
    job.step_variables.set("FORGEJO_ACTIONS", "true");
    job.variable_twins.push_back({"FORGEJO_", {}});
    // First, so that a workflow can put a token of its own there.
    job.environment.insert(job.environment.begin(), token_variables(job.token));
  }
  if (const auto token = servers_own(context, "actions_id_token_request_token"); !token.empty()) {
    job.masks.push_back(token);
    job.step_variables.set_all(
        {{"ACTIONS_ID_TOKEN_REQUEST_URL", servers_own(context, "actions_id_token_request_url")},
         {"ACTIONS_ID_TOKEN_REQUEST_TOKEN", token}});
  }
}

Result<std::string> image_for(const Value& runs_on, const Value& task, const Registration& runner) {
  std::vector<Label> labels;
  for (const auto& text : runner.labels) labels.push_back(Label::parse(text));
  auto wanted = names_in(runs_on);
  if (wanted.empty() && labels.empty()) return std::string();
  if (wanted.empty()) wanted.push_back(labels.front().name);
  // Only the jobs of a called workflow can come to a runner that lacks their labels.
  for (const auto& name : wanted) {
    if (std::ranges::count(labels, name, &Label::name) > 0) continue;
    return input_error(
        concat("it runs on \"", name, "\", and the runner ", runner.name, " has no such label"),
        "Give the job that calls its workflow the same runs-on, so that the server picks a runner "
        "that has.");
  }
  const auto& label = *std::ranges::find(labels, wanted.front(), &Label::name);
  if (label.place == Label::Place::unsupported) {
    return input_error(
        concat("the runner's label \"", label.name, "\" names neither the host nor an image"),
        "Write NAME:host or NAME:docker://IMAGE in the runner's .runner file.");
  }
  if (label.place == Label::Place::unnamed && is_from_forgejo(task))
    return std::string(kForgejosUsualImage);
  return label.image;
}

}  // namespace stoker::queue::gitea
