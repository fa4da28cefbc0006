#include "agent/cli/options/submission.hpp"

#include <algorithm>

#include "agent/cli/options/github_context.hpp"
#include "agent/cli/options/project_workflows.hpp"
#include "agent/cli/options/secrets_file.hpp"
#include "agent/cli/render/table.hpp"
#include "agent/fetch/git/remote_files.hpp"
#include "agent/workflow/triggers.hpp"
#include "agent/workflow/workflow_schema.hpp"
#include "agent/workflow/workflow_set.hpp"
#include "common/text/suggestion.hpp"
#include "common/text/unicode.hpp"
#include "platform/console.hpp"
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

// `triggers` are those that the default is chosen from.
Result<std::string> event_name_of(const Arguments& arguments, const Strings& triggers) {
  if (arguments.has("--event")) {
    const auto name = arguments.value("--event");
    if (const auto known = workflow::event_names(); std::ranges::count(known, name) == 0) {
      return input_error(concat("--event cannot be \"", name, '"'),
                         suggest(name, likely_meaning(name, known) != nullptr ? known : triggers));
    }
    return name;
  }
  Strings preferred{"push"};
  if (arguments.has("--input")) preferred = {"workflow_dispatch", "workflow_call", "push"};
  const auto found = std::ranges::find_first_of(preferred, triggers);
  if (found != preferred.end()) return *found;
  return triggers.empty() ? "push" : triggers.front();
}

Result<LocalEvent> event_of(const Arguments& arguments, const Strings& triggers, LocalEvent event) {
  STOKER_LET(name, event_name_of(arguments, triggers));
  event.name = name;
  if (name == "workflow_dispatch" || name == "workflow_call") {
    for (const auto& [key, value] : event.payload["inputs"].members())
      event.inputs.set(key, value.to_string());
  }
  STOKER_LET(inputs, pairs_of(arguments, "--input"));
  event.inputs.set_all(inputs);
  return event;
}

// What the submissions of one command have in common.
struct Request {
  const Arguments& arguments;
  workflow::Submission common;
  LocalEvent event;  // Without its name and inputs.
  fetch::Project project;
  std::function<Result<WorkflowFile>(const std::string& reference)> fetch;

  [[nodiscard]] Result<workflow::Submission> submission_for(const WorkflowFile& file,
                                                            const Strings& triggers = {}) const {
    const auto loader = [&](const std::string& reference) -> Result<std::optional<WorkflowFile>> {
      if (reference.starts_with("./"))
        return read_called_workflow(root_for_calls(file.reference, project.root), reference);
      STOKER_LET(fetched, fetch(reference));
      return std::optional(std::move(fetched));
    };
    STOKER_LET(workflows, workflow::WorkflowSet::load(file, loader));
    const auto& root = workflows.root().workflow;
    STOKER_LET(named, event_of(arguments, triggers.empty() ? root.triggers() : triggers, event));
    auto submission = common;
    submission.files = workflows.files();
    submission.github = github_context(project, root, named);
    submission.inputs = named.inputs;
    return submission;
  }
};

Result<workflow::Submission> common_part_of(const Arguments& arguments,
                                            const StringMap& environment) {
  STOKER_LET(secrets, secrets_of(arguments, environment));
  STOKER_LET(variables, pairs_of(arguments, "--var"));
  workflow::Choice choice{.rows = arguments.all("--matrix")};
  if (arguments.has("--job")) choice.jobs.push_back({arguments.value("--job"), ""});
  Strings secret_files;
  for (const auto& name : arguments.all("--secret-file"))
    secret_files.push_back(platform::resolve(name).string());
  return workflow::Submission{.variables = std::move(variables),
                              .secrets = std::move(secrets),
                              .choice = std::move(choice),
                              .private_paths = std::move(secret_files)};
}

Result<Submissions> triggered_submissions(const Request& request, const Path& here,
                                          const std::optional<Strings>& changed) {
  const Strings likely{request.event.payload["pull_request"].truthy() ? "pull_request" : "push"};
  STOKER_LET(event,
             event_of(request.arguments,
                      request.arguments.has("--input") ? Strings{"workflow_dispatch"} : likely,
                      request.event));
  STOKER_LET(files, workflow_files(request.project.root, here));
  const auto only_job = request.arguments.value("--job");
  Submissions submissions;
  bool any_listens = false;
  for (const auto& file : files) {
    STOKER_LET(text, read_named_file(file));
    STOKER_LET(read, workflow::read_workflow(text, file));
    if (!read.has_trigger(event.name) ||
        (!only_job.empty() &&
         std::ranges::count(read.jobs, only_job, &workflow::JobDefinition::id) == 0))
      continue;
    any_listens = true;
    const auto github = github_context(request.project, read, event);
    if (const auto reason = workflow::why_not_triggered(read, github, changed)) {
      platform::write_error(printable(concat(file, " does not run: ", *reason, ".")) + "\n");
      continue;
    }
    STOKER_LET(submission, request.submission_for({.reference = file, .text = text}, {event.name}));
    submissions.push_back(std::move(submission));
  }
  if (any_listens) return submissions;
  return input_error(
      concat("no workflow", only_job.empty() ? "" : concat(" with a job \"", only_job, '"'),
             " is triggered by ", event.name),
      "Choose another event with --event, or name the workflow's file.");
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

Result<Submissions> submissions_of(const Arguments& arguments, EventLoop& loop) {
  std::optional<WorkflowFile> named;
  if (!arguments.operands.empty()) {
    STOKER_LET(text, read_named_file(arguments.operands.front()));
    named = {.reference = arguments.operands.front(), .text = std::move(text)};
  }
  const auto environment = platform::environment();
  STOKER_LET(common, common_part_of(arguments, environment));
  STOKER_LET(server_url, server_url_of(arguments));
  STOKER_LET(payload,
             arguments.has("--payload") ? read_json_object(arguments.value("--payload")) : Value());
  STOKER_LET(here, platform::current_directory());

  fetch::SilentRunner runner(loop, environment);
  const auto project = loop.run(fetch::describe_project(runner, here));
  const auto changed = loop.run(changed_files(runner, project.root, named ? Value() : payload));
  if (runner.interrupted()) return machine_error("it was interrupted");
  common.working_tree = project.root.string();

  fetch::RemoteFiles remote(runner, server_url, common.secrets.get("GITHUB_TOKEN"));
  const auto fetch = [&](const std::string& reference) -> Result<WorkflowFile> {
    STOKER_LET(address, parse_action_reference(reference));
    // Whoever submits may not be able to read the settings.
    if (const auto all = settings_of(arguments)) remote.trust(all->worker.network.ca_file);
    const auto fetched = loop.run(remote.read(address));
    if (!fetched) return input_error(fetched.error().message, fetched.error().advice);
    return WorkflowFile{reference, fetched->commit, decode_text(fetched->bytes)};
  };
  const Request request{
      arguments, common, {.payload = payload, .server_url = server_url}, project, fetch};
  if (!named) return triggered_submissions(request, here, changed);
  STOKER_LET(submission, request.submission_for(*named));
  return Submissions{std::move(submission)};
}

}  // namespace stoker::cli
