#include "agent/cli/submission.hpp"

#include <algorithm>

#include "agent/cli/github_context.hpp"
#include "agent/cli/secrets_file.hpp"
#include "agent/source/remote_files.hpp"
#include "agent/workflow/workflow_schema.hpp"
#include "agent/workflow/workflow_set.hpp"
#include "common/suggestion.hpp"
#include "common/unicode.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"

namespace stoker::cli {
namespace {

using workflow::WorkflowFile;

// A bare name takes its value from `fallback`, if there is one.
Result<StringMap> pairs_of(const Arguments& arguments, std::string_view flag,
                           const StringMap* fallback = nullptr) {
  StringMap pairs;
  for (const auto& word : arguments.all(flag)) {
    if (const auto pair = split_once(word, "="); pair && !pair->before.empty()) {
      pairs.set(pair->before, to_valid_utf8(pair->after));
    } else if (fallback == nullptr) {
      return input_error(concat(flag, " cannot take \"", word, '"'), "Write NAME=VALUE.");
    } else if (const auto* value = fallback->find(word)) {
      pairs.set(word, to_valid_utf8(*value));
    } else {
      // It may be the secret itself, so it is not repeated.
      return input_error(
          concat(flag, " was given neither NAME=VALUE nor the name of a variable that is set"),
          "Write NAME=VALUE, or export NAME first.");
    }
  }
  return pairs;
}

Result<StringMap> secrets_of(const Arguments& arguments, const StringMap& environment) {
  StringMap secrets;
  for (const auto& file : arguments.all("--secret-file")) {
    STOKER_LET(text, read_named_file(file));
    const auto parsed = parse_secrets(text);
    if (!parsed) return parsed.error().in_file(file);
    secrets.set_all(*parsed);
  }
  STOKER_LET(given, pairs_of(arguments, "--secret", &environment));
  secrets.set_all(given);
  return secrets;
}

Result<std::string> server_url_of(const Arguments& arguments) {
  if (!arguments.has("--server-url")) return std::string("https://github.com");
  auto url = arguments.value("--server-url");
  while (url.ends_with('/')) url.pop_back();
  const auto parts = split_once(url, "://");
  if (!parts || parts->before.empty() || !std::ranges::all_of(parts->before, is_letter)) {
    return input_error(concat("--server-url cannot be \"", url, '"'),
                       "Write https://host or file:///folder.");
  }
  return url;
}

Result<std::string> event_name_of(const Arguments& arguments, const workflow::Workflow& workflow) {
  if (arguments.has("--event")) {
    const auto name = arguments.value("--event");
    if (const auto known = workflow::event_names(); std::ranges::count(known, name) == 0) {
      return input_error(
          concat("--event cannot be \"", name, '"'),
          suggest(name, likely_meaning(name, known) != nullptr ? known : workflow.triggers()));
    }
    return name;
  }
  Strings preferred{"push"};
  if (arguments.has("--input")) preferred = {"workflow_dispatch", "workflow_call", "push"};
  const auto triggers = workflow.triggers();
  const auto found = std::ranges::find_first_of(preferred, triggers);
  if (found != preferred.end()) return *found;
  return triggers.empty() ? "push" : triggers.front();
}

Result<LocalEvent> event_of(const Arguments& arguments, const workflow::Workflow& workflow,
                            std::string server_url) {
  STOKER_LET(name, event_name_of(arguments, workflow));
  LocalEvent event{.name = name, .server_url = std::move(server_url)};
  if (arguments.has("--payload")) {
    STOKER_LET(payload, read_json_object(arguments.value("--payload")));
    event.payload = payload;
  }
  if (name == "workflow_dispatch" || name == "workflow_call") {
    for (const auto& [key, value] : event.payload["inputs"].members())
      event.inputs.set(key, value.to_string());
  }
  STOKER_LET(inputs, pairs_of(arguments, "--input"));
  event.inputs.set_all(inputs);
  return event;
}

}  // namespace

std::vector<Option> submission_options() {
  return {{"--job", "ID", "Run only this job and those it needs"},
          {"--event", "NAME", "The event (default: push, or the workflow's first)"},
          {"--payload", "FILE", "The event's JSON"},
          {"--input", "NAME=VALUE", "An input of the workflow", true},
          {"--secret", "NAME[=VALUE]", "A secret; a bare NAME takes that variable's value", true},
          {"--secret-file", "FILE", "Secrets, as NAME=VALUE lines", true},
          {"--var", "NAME=VALUE", "A value for the vars context", true},
          {"--matrix", "KEY=VALUE", "Run only the matrix rows that have this value", true},
          {"--server-url", "URL",
           "The git server for uses and checkouts (default: https://github.com)"}};
}

Path root_for_calls(const Path& file, const Path& project_root) {
  const auto folder = platform::resolve(file).parent_path();
  return folder.parent_path().filename() == ".github" ? folder.parent_path().parent_path()
                                                      : project_root;
}

Result<std::optional<WorkflowFile>> read_called_workflow(const Path& root,
                                                         const std::string& reference) {
  STOKER_LET(text, read_named_file((root / reference).lexically_normal()));
  return std::optional(WorkflowFile{.reference = reference, .text = std::move(text)});
}

Result<workflow::Submission> submission_of(const Arguments& arguments, EventLoop& loop) {
  const auto& file = arguments.operands.front();
  const auto environment = platform::environment();
  STOKER_LET(text, read_named_file(file));
  STOKER_LET(secrets, secrets_of(arguments, environment));
  STOKER_LET(variables, pairs_of(arguments, "--var"));
  STOKER_LET(only_matrix, pairs_of(arguments, "--matrix"));
  STOKER_LET(server_url, server_url_of(arguments));
  STOKER_LET(here, platform::current_directory());

  source::SilentRunner runner(loop, environment);
  const auto project = loop.run(source::describe_project(runner, here));
  if (runner.interrupted()) return machine_error("it was interrupted");
  source::RemoteFiles remote(runner, server_url, secrets.get("GITHUB_TOKEN"));
  const auto loader = [&](const std::string& reference) -> Result<std::optional<WorkflowFile>> {
    if (reference.starts_with("./"))
      return read_called_workflow(root_for_calls(file, project.root), reference);
    STOKER_LET(address, parse_action_reference(reference));
    const auto fetched = loop.run(remote.read(address));
    if (!fetched) return input_error(fetched.error().message, fetched.error().advice);
    return std::optional(WorkflowFile{reference, fetched->commit, decode_text(fetched->bytes)});
  };
  STOKER_LET(workflows,
             workflow::WorkflowSet::load({.reference = file, .text = std::move(text)}, loader));
  const auto& root = workflows.root().workflow;
  STOKER_LET(event, event_of(arguments, root, server_url));

  Strings secret_files;
  for (const auto& name : arguments.all("--secret-file"))
    secret_files.push_back(platform::resolve(name).string());

  return workflow::Submission{.files = workflows.files(),
                              .github = github_context(project, root, event),
                              .inputs = event.inputs,
                              .variables = std::move(variables),
                              .secrets = std::move(secrets),
                              .only_job = arguments.value("--job"),
                              .only_matrix = std::move(only_matrix),
                              .working_tree = project.root.string(),
                              .private_paths = std::move(secret_files)};
}

}  // namespace stoker::cli
