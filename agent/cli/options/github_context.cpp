#include "agent/cli/options/github_context.hpp"

#include "platform/files.hpp"
#include "platform/system.hpp"

namespace stoker::cli {
namespace {

constexpr std::size_t kCommitIdLength = 40;

std::string ref_for(const fetch::Project& project, const LocalEvent& event) {
  const auto number = event.payload["pull_request"]["number"].to_string();
  if (event.name == "pull_request" && !number.empty())
    return concat("refs/pull/", number, "/merge");
  if (auto ref = event.payload["ref"].to_string(); ref.starts_with("refs/")) return ref;
  return project.ref.empty() ? "refs/heads/main" : project.ref;
}

// "refs/heads/a/b" is "a/b".
std::string_view short_name(std::string_view ref) {
  return ref.substr(ref.find('/', ref.find('/') + 1) + 1);
}

Object payload_for(const fetch::Project& project, const workflow::Workflow& workflow,
                   const LocalEvent& event, const Object& github) {
  auto payload = event.payload.members();
  if (event.payload.is(Value::Kind::null)) {
    payload.set("repository", Object{{"full_name", project.repository},
                                     {"name", split(project.repository, '/').back()},
                                     {"owner", Object{{"login", github.get("repository_owner")}}}});
    if (event.name == "push" || event.name == "workflow_dispatch")
      payload.set("ref", github.get("ref"));
    if (event.name == "push") payload.set("after", github.get("sha"));
  }
  if (event.name == "workflow_dispatch") {
    // Here, unlike in the `inputs` context, all values are text.
    StringMap inputs;
    for (const auto& [name, input] : workflow.document["on"][event.name]["inputs"].entries()) {
      inputs.set(name.text(), input["default"].text());
    }
    inputs.set_all(event.inputs);
    payload.set("inputs", Value::from_strings(inputs));
  }
  return payload;
}

}  // namespace

Value github_context(const fetch::Project& project, const workflow::Workflow& workflow,
                     const LocalEvent& event) {
  const auto ref = ref_for(project, event);
  const auto commit = project.commit.empty() ? std::string(kCommitIdLength, '0') : project.commit;
  const auto file =
      platform::resolve(workflow.file).lexically_relative(project.root).generic_string();
  const auto name = workflow.document["name"].text();
  const bool on_github = event.server_url == "https://github.com";
  const auto api = on_github ? "https://api.github.com" : event.server_url + "/api";
  const auto& pull_request = event.payload["pull_request"];
  const auto user = platform::user_name();

  Object github{{"repository", project.repository},
                {"repository_owner", split(project.repository, '/').front()},
                {"ref", ref},
                {"ref_name", short_name(ref)},
                {"ref_type", ref.starts_with("refs/tags/") ? "tag" : "branch"},
                {"ref_protected", false},
                {"sha", commit},
                {"head_ref", pull_request["head"]["ref"].to_string()},
                {"base_ref", pull_request["base"]["ref"].to_string()},
                {"actor", user},
                {"triggering_actor", user},
                {"workflow", name.empty() ? file : name},
                {"workflow_ref", concat(project.repository, "/", file, "@", ref)},
                {"workflow_sha", commit},
                {"run_attempt", "1"},
                {"retention_days", "90"},
                {"server_url", event.server_url},
                {"api_url", on_github ? api : api + "/v3"},
                {"graphql_url", api + "/graphql"},
                {"event_name", event.name}};
  github.set("event", payload_for(project, workflow, event, github));
  return github;
}

}  // namespace stoker::cli
