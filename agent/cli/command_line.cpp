#include "agent/cli/command_line.hpp"

#include <CLI/CLI.hpp>

#include "common/suggestion.hpp"
#include "common/version.hpp"

namespace stoker::cli {
namespace {

constexpr std::size_t kHelpColumn = 36;

std::string overview(const std::vector<Command>& commands) {
  constexpr std::size_t kNameWidth = 9;
  std::string text =
      "stoker runs GitHub Actions workflows on this machine.\n\nUsage: stoker COMMAND "
      "[OPTIONS]\n\nCommands:\n";
  for (const auto& command : commands) {
    if (command.summary.empty()) continue;
    text += concat("  ", command.name, std::string(kNameWidth - command.name.size(), ' '),
                   command.summary, "\n");
  }
  return text +
         "\n\"stoker COMMAND --help\" shows a command's options, and \"stoker --version\" the "
         "version.\n";
}

std::string help_advice(const Command& command) {
  return concat("See \"stoker ", command.name, " --help\".");
}

// A value may be a secret, so no message repeats one.
Error unknown_option(const Command& command, std::string_view word) {
  const auto flag = word.substr(0, word.starts_with("--") ? word.find('=') : 2);
  Strings flags{"--help"};
  for (const auto& option : command.options) flags.push_back(option.flag);
  return input_error(
      concat("\"stoker ", command.name, "\" has no option ", flag),
      likely_meaning(flag, flags) != nullptr ? suggest(flag, flags) : help_advice(command));
}

Result<> check_operands(const Command& command, const Strings& operands) {
  const auto name = concat("\"stoker ", command.name, '"');
  if (command.operand.empty() && !operands.empty()) {
    return input_error(concat(name, " takes only options"), help_advice(command));
  }
  if (!command.operand.empty() && operands.empty()) {
    return input_error(concat(name, " needs ", command.operand), help_advice(command));
  }
  if (operands.size() > 1 && !command.operand.ends_with("...")) {
    return input_error(
        concat(name, " takes one ", command.operand, ", but was given ", operands.size()),
        "Quote a value that has spaces in it.");
  }
  return success();
}

Result<int> parse_and_run(const Command& command, Strings words) {
  CLI::App app(command.summary, concat("stoker ", command.name));
  app.allow_extras()->allow_windows_style_options(false);
  Arguments arguments;
  if (!command.operand.empty()) app.add_option("OPERAND", arguments.operands)->group("");
  for (const auto& option : command.options) {
    const auto names =
        option.short_flag.empty() ? option.flag : concat(option.short_flag, ",", option.flag);
    if (option.value_name.empty()) {
      app.add_flag(names)->description(option.help)->disable_flag_override();
    } else {
      app.add_option(names)
          ->description(concat(option.help, option.repeats ? " (repeatable)" : ""))
          ->option_text(option.value_name)
          ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    }
  }

  try {
    std::reverse(words.begin(), words.end());  // CLI11 takes them from the back.
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    CLI::Formatter formatter;
    formatter.column_width(kHelpColumn);
    return print(concat(command.summary, ".\n\nUsage: ", app.get_name(),
                        trim_end(concat(" [OPTIONS] ", command.operand)), "\n",
                        formatter.make_groups(&app, CLI::AppFormatMode::Normal)));
  } catch (const CLI::ParseError& failure) {
    return input_error(failure.what(), help_advice(command));
  }
  for (const auto& word : app.remaining()) {
    if (word == "--") continue;
    if (word.starts_with('-')) return unknown_option(command, word);
    arguments.operands.push_back(word);
  }
  STOKER_TRY(check_operands(command, arguments.operands));
  for (const auto& option : command.options) {
    const auto* parsed = app.get_option(option.flag);
    if (parsed->count() > 0) arguments.options.set(option.flag, parsed->results());
  }
  return command.run(arguments);
}

}  // namespace

Result<int> dispatch(const std::vector<Command>& commands, const Strings& words) {
  if (words.empty()) return print(overview(commands), kExitBadInput);
  const auto& name = words.front();
  if (name == "help" && words.size() > 1) return dispatch(commands, {words[1], "--help"});
  if (name == "--help" || name == "-h" || name == "help") return print(overview(commands));
  if (name == "--version") return print(concat("stoker ", version(), "\n"));

  Strings names;
  for (const auto& command : commands) {
    if (command.name == name) return parse_and_run(command, {words.begin() + 1, words.end()});
    if (!command.summary.empty()) names.push_back(command.name);
  }
  if (name.starts_with('-'))
    return input_error("the command must come before its options", suggest("", names));
  return input_error(concat("unknown command \"", name, '"'), suggest(name, names));
}

}  // namespace stoker::cli
