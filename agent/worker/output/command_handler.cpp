#include "agent/worker/output/command_handler.hpp"

#include <algorithm>

#include "agent/expression/json_text.hpp"
#include "agent/worker/output/problem_matcher.hpp"
#include "common/text/unicode.hpp"

namespace stoker::worker {
namespace {

// These bound the memory that printing can make a worker hold.
constexpr std::size_t kMostBytesKept = std::size_t{8} * 1024 * 1024;
constexpr std::size_t kOverheadPerValue = 256;
constexpr std::size_t kMostMaskBytes = std::size_t{16} * 1024 * 1024;
constexpr std::size_t kMostMatchers = 64;
constexpr std::size_t kLargestMatcherFile = std::size_t{256} * 1024;

constexpr std::size_t kLongestUnmaskedToken = 6;

// An empty file has no matchers.
Result<Value> load_matcher_file(const Path& file) {
  STOKER_LET(bytes, platform::read_file(file, kLargestMatcherFile));
  const auto text = decode_text(bytes);
  auto document = trim(text).empty() ? Value() : expression::from_json_text(text);
  if (!document) return document.error().in_file(file.string());
  return document;
}

// A comma or "::" in a secret ends the property that holds it, and no mask knows the parts.
bool splits_secret(const WorkflowCommand& command, const WorkflowCommand& masked,
                   const StepLog& log) {
  if (masked.name() != command.name()) return false;
  const auto given = command.properties();
  const auto safe = masked.properties();
  const auto differs = [&](std::string_view key) {
    return safe.contains(key) && log.masked(given.get(key)) != safe.get(key);
  };
  return differs("title") || differs("file");
}

}  // namespace

struct CommandHandler::Entry {
  enum class Echo : std::uint8_t { on_request, never, always };

  std::string_view name;
  Result<> (CommandHandler::*run)(const WorkflowCommand&);
  Echo echo = Echo::on_request;
};

const CommandHandler::Entry* CommandHandler::entry_named(std::string_view name) {
  using enum Entry::Echo;
  static constexpr auto kEntries = std::to_array<Entry>({
      {"add-mask", &CommandHandler::add_mask, never},
      {"add-matcher", &CommandHandler::add_matcher},
      {"add-path", &CommandHandler::add_path},
      {"debug", &CommandHandler::debug, never},
      {"echo", &CommandHandler::echo},
      {"endgroup", &CommandHandler::end_group},
      {"error", &CommandHandler::annotate, never},
      {"group", &CommandHandler::begin_group},
      {"notice", &CommandHandler::annotate, never},
      {"remove-matcher", &CommandHandler::remove_matcher},
      {"save-state", &CommandHandler::save_state},
      {"set-env", &CommandHandler::set_env},
      {"set-output", &CommandHandler::set_output},
      {"stop-commands", &CommandHandler::stop_commands, always},
      {"warning", &CommandHandler::annotate, never},
  });
  const auto found = std::ranges::find_if(
      kEntries, [&](const Entry& entry) { return equals_ignoring_case(entry.name, name); });
  return found == kEntries.end() ? nullptr : &*found;
}

bool CommandHandler::handle(std::string_view line, bool cut_short) {
  for (const auto form_in : {WorkflowCommand::current_form_in, WorkflowCommand::legacy_form_in}) {
    const auto command = form_in(line);
    if (!command) continue;
    if (stop_token_) {
      // The line that resumes commands is printed like any other.
      if (!equals_ignoring_case(command->name(), *stop_token_)) continue;
      stop_token_.reset();
      return false;
    }
    if (const auto* entry = entry_named(command->name())) {
      const bool is_shown_in_parts = entry->run == &CommandHandler::annotate;
      const auto masked = is_shown_in_parts ? log_.masked(line) : std::string();
      const auto safe = form_in(masked);
      const bool is_split = safe && splits_secret(*command, *safe, log_);
      run(*entry, is_split ? *safe : *command, line, cut_short);
      return true;
    }
  }
  return false;
}

void CommandHandler::run(const Entry& entry, const WorkflowCommand& command, std::string_view line,
                         bool cut_short) {
  const bool shown = !cut_short && entry.echo != Entry::Echo::never;
  if (shown && echo_ && entry.echo == Entry::Echo::on_request) log_.info(line);
  Result<> done = input_error("The command is longer than 1 MiB", "Pass large values in a file.");
  if (!cut_short) {
    done = (this->*entry.run)(command);
  } else if (entry.run == &CommandHandler::add_mask) {
    log_.job().output_withheld = true;
    done = done.error().advising(
        "The secret cannot be hidden, so the rest of the job's output is withheld.");
  }
  if (done) {
    if (entry.echo == Entry::Echo::always) log_.info(line);
    return;
  }
  // What could not be made a secret must not be shown either.
  const bool quotable = shown && !log_.job().output_withheld;
  log_.error(
      concat("Unable to process command '", quotable ? line : entry.name, "' successfully."));
  log_.error(done.error());
  effects_.command_failed = true;
}

Result<> CommandHandler::register_secret(std::string_view secret) {
  if (log_.job().writer.masker().learn(secret, kMostMaskBytes)) return success();
  log_.job().output_withheld = true;
  return input_error("The job's masks take more than 16 MiB",
                     "The secret cannot be hidden, so the rest of the job's output is withheld.");
}

Result<> CommandHandler::add_mask(const WorkflowCommand& command) {
  const auto secret = command.data();
  if (trim(secret).empty()) {
    log_.warning("Can't add secret mask for empty string in ##[add-mask] command.");
    return success();
  }
  if (echo_) log_.info("::add-mask::***");
  return register_secret(secret);
}

Result<> CommandHandler::stop_commands(const WorkflowCommand& command) {
  auto token = command.data();
  const bool guessable = token.empty() || equals_ignoring_case(token, "pause-logging") ||
                         entry_named(token) != nullptr;
  if (guessable &&
      !is_set_to("ACTIONS_ALLOW_UNSECURE_STOPCOMMAND_TOKENS", {"true", "1", "$true"})) {
    stop_.request(StopCause::misconduct);
    return input_error(
        "The token of stop-commands cannot be empty, 'pause-logging' or a command's name",
        "Use a random one, or set ACTIONS_ALLOW_UNSECURE_STOPCOMMAND_TOKENS to true.");
  }
  if (token.size() > kLongestUnmaskedToken) STOKER_TRY(register_secret(token));
  stop_token_ = std::move(token);
  return success();
}

Result<> CommandHandler::annotate(const WorkflowCommand& command) {
  const auto severity = severity_named(command.name()).value_or(Severity::error);
  auto properties = command.properties();
  properties.set("file", source_.paths.outside(properties.get("file")));
  log_.annotate(annotation_from_command(severity, command.data(), properties, source_.workspace));
  return success();
}

Result<> CommandHandler::begin_group(const WorkflowCommand& command) {
  log_.begin_group(command.data());
  return success();
}

Result<> CommandHandler::end_group(const WorkflowCommand& /*command*/) {
  log_.end_group();
  return success();
}

Result<> CommandHandler::debug(const WorkflowCommand& command) {
  log_.debug(command.data());
  return success();
}

Result<> CommandHandler::echo(const WorkflowCommand& command) {
  const auto data = command.data();
  if (data.empty()) return input_error("Value cannot be null. (Parameter 'value')");
  const auto word = to_lower(trim(data));
  if (word != "on" && word != "off") {
    return input_error(concat(
        "Invalid echo command value. Possible values can be: 'on', 'off'. Current value is: '",
        data, "'."));
  }
  echo_ = word == "on";
  return success();
}

Result<> CommandHandler::charge(std::size_t bytes) {
  auto& kept = state_.bytes_kept_for_commands;
  if (kept + bytes > kMostBytesKept) {
    return input_error("The job has set more than 8 MiB of values through commands",
                       "Write to GITHUB_OUTPUT, GITHUB_STATE, GITHUB_ENV or GITHUB_PATH instead.");
  }
  kept += bytes;
  return success();
}

Result<> CommandHandler::store_pair(const WorkflowCommand& command, StringMap& map) {
  const auto name = command.properties().get("name");
  if (name.empty()) {
    return input_error(
        concat("Required field 'name' is missing in ##[", to_lower(command.name()), "] command."));
  }
  auto value = command.data();
  const auto* earlier = map.find(name);
  STOKER_TRY(charge(earlier == nullptr ? name.size() + value.size() + kOverheadPerValue
                                       : value.size() - std::min(value.size(), earlier->size())));
  map.set(name, std::move(value));
  return success();
}

Result<> CommandHandler::set_output(const WorkflowCommand& command) {
  return store_pair(command, effects_.outputs);
}

Result<> CommandHandler::save_state(const WorkflowCommand& command) {
  return store_pair(command, effects_.saved_state());
}

bool CommandHandler::is_set_to(std::string_view variable, const Strings& words) const {
  return std::ranges::any_of(source_.values_of(variable), [&](const std::string& value) {
    return std::ranges::count(words, to_lower(trim(value))) > 0;
  });
}

Result<> CommandHandler::require_unsecure_commands(const WorkflowCommand& command) const {
  if (is_set_to("ACTIONS_ALLOW_UNSECURE_COMMANDS", {"true"})) return success();
  return input_error(concat("The `", to_lower(command.name()), "` command is disabled."),
                     "Write to GITHUB_ENV or GITHUB_PATH instead, or set "
                     "ACTIONS_ALLOW_UNSECURE_COMMANDS to true.");
}

Result<> CommandHandler::set_env(const WorkflowCommand& command) {
  STOKER_TRY(require_unsecure_commands(command));
  if (!is_blocked_variable(command.properties().get("name"))) {
    StringMap pair;
    STOKER_TRY(store_pair(command, pair));
    for (const auto& [variable, value] : pair) effects_.export_variable(variable, value);
    return success();
  }
  log_.error("Can't update NODE_OPTIONS environment variable using ::set-env:: command.");
  return success();
}

Result<> CommandHandler::add_path(const WorkflowCommand& command) {
  STOKER_TRY(require_unsecure_commands(command));
  const auto folder = command.data();
  if (folder.empty()) return input_error("Value cannot be null. (Parameter 'path')");
  STOKER_TRY(charge(folder.size() + kOverheadPerValue));
  effects_.listed_paths.push_back(folder);
  return success();
}

Result<> CommandHandler::add_matcher(const WorkflowCommand& command) {
  const auto file = command.data();
  if (file.empty()) {
    log_.warning("File path must be specified.");
    return success();
  }
  STOKER_LET(document, load_matcher_file(source_.workspace / source_.paths.outside(file)));
  STOKER_LET(added, read_problem_matchers(document));
  for (const auto& matcher : added) remove_matcher_of(matcher->owner());
  auto& all = state_.matchers;
  if (all.size() + added.size() > kMostMatchers) {
    return input_error(concat("A job can have at most ", kMostMatchers, " problem matchers"),
                       "Remove some.");
  }
  // As under the official runner, a file's last matcher comes first, but only in this step.
  all.insert(all.begin(), added.begin(), added.end());
  matchers_.insert(matchers_.begin(), added.rbegin(), added.rend());
  return success();
}

void CommandHandler::remove_matcher_of(std::string_view owner) {
  for (auto* list : {&state_.matchers, &matchers_}) {
    std::erase_if(*list,
                  [&](auto& matcher) { return equals_ignoring_case(matcher->owner(), owner); });
  }
}

Result<> CommandHandler::remove_matcher(const WorkflowCommand& command) {
  const auto owner = command.properties().get("owner");
  const auto file = command.data();
  if (owner.empty() == file.empty()) {
    log_.warning("##[remove-matcher] takes either an owner or a file, and was ignored.");
  } else if (file.empty()) {
    remove_matcher_of(owner);
  } else {
    STOKER_LET(document, load_matcher_file(source_.workspace / source_.paths.outside(file)));
    for (const auto& listed : document["problemMatcher"].items())
      remove_matcher_of(listed["owner"].to_string());
  }
  return success();
}

}  // namespace stoker::worker
