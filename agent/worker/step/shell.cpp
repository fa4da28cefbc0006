#include "agent/worker/step/shell.hpp"

#include <algorithm>
#include <array>

namespace stoker::worker {
namespace {

struct KnownShell {
  std::string_view name;
  std::string_view arguments;
  std::string_view extension;
  std::string_view prologue;
  std::string_view epilogue;
};

constexpr std::string_view kPowerShellArguments = R"(-command ". '{0}'")";
constexpr std::string_view kPowerShellPrologue = "$ErrorActionPreference = 'stop'\n";
constexpr std::string_view kPowerShellEpilogue =
    "\nif ((Test-Path -LiteralPath variable:\\LASTEXITCODE)) { exit $LASTEXITCODE }";

constexpr auto kKnownShells = std::to_array<KnownShell>({
    {"bash", "--noprofile --norc -e -o pipefail {0}", ".sh"},
    {"sh", "-e {0}", ".sh"},
    {"pwsh", kPowerShellArguments, ".ps1", kPowerShellPrologue, kPowerShellEpilogue},
    {"powershell", kPowerShellArguments, ".ps1", kPowerShellPrologue, kPowerShellEpilogue},
    {"cmd", R"(/D /E:ON /V:OFF /S /C "CALL "{0}"")", ".cmd", "@echo off\n"},
    {"python", "{0}", ".py"},
});

bool is_named(std::string_view program, std::string_view name) {
  const auto file = to_lower(program.substr(program.find_last_of("/\\") + 1));
  return file.substr(0, file.rfind('.')) == name;
}

// PowerShell takes the typographic ones for quotation marks too.
std::string with_quotes_doubled(std::string_view text) {
  std::string doubled(text);
  for (const std::string_view quote : {"'", "‘", "’", "‚", "‛"})
    doubled = replace_all(doubled, quote, concat(quote, quote));
  return doubled;
}

Error invalid_shell() {
  return input_error(
      "Invalid shell option. Shell must be a valid built-in (bash, sh, cmd, powershell, pwsh) or a "
      "format string containing '{0}'");
}

Result<std::string> fill_in(std::string_view argument, std::string_view path) {
  std::string out;
  while (!argument.empty()) {
    std::size_t used = 1;
    if (argument.starts_with("{0}")) {
      out += path;
      used = 3;
    } else if (argument.starts_with("{{") || argument.starts_with("}}")) {
      out += argument.front();
      used = 2;
    } else if (argument.front() == '{' || argument.front() == '}') {
      return invalid_shell().advising("Write {{ and }} for other braces.");
    } else {
      out += argument.front();
    }
    argument.remove_prefix(used);
  }
  return out;
}

// Removes one argument from the front of `text`.
std::string take_argument(std::string_view& text) {
  std::string argument;
  bool quoted = false;
  while (!text.empty() && (quoted || !is_space(text.front()))) {
    const auto slashes = std::min(text.find_first_not_of('\\'), text.size());
    if (!text.substr(slashes).starts_with('"')) {
      const auto plain = text.substr(0, std::max<std::size_t>(slashes, 1));
      argument += plain;
      text.remove_prefix(plain.size());
      continue;
    }
    argument.append(slashes / 2, '\\');
    text.remove_prefix(slashes + 1);
    if (slashes % 2 == 1) {
      argument += '"';
    } else if (quoted && text.starts_with('"')) {
      argument += '"';
      text.remove_prefix(1);
    } else {
      quoted = !quoted;
    }
  }
  return argument;
}

}  // namespace

Strings split_arguments(std::string_view text) {
  Strings arguments;
  for (text = trim_start(text); !text.empty(); text = trim_start(text)) {
    arguments.push_back(take_argument(text));
  }
  return arguments;
}

Shell parse_shell(std::string_view text) {
  const auto halves = split_once(text, " ").value_or(Halves{text, {}});
  Shell shell{.program = std::string(halves.before),
              .argument_template = std::string(halves.after)};
  const auto known = std::ranges::find(kKnownShells, to_lower(shell.program), &KnownShell::name);
  if (known != kKnownShells.end()) {
    if (shell.argument_template.empty()) shell.argument_template = known->arguments;
    shell.extension = known->extension;
    if (known->name == shell.program) {
      shell.prologue = known->prologue;
      shell.epilogue = known->epilogue;
    }
  }
  return shell;
}

Result<> Shell::check() const {
  if (!contains(argument_template, "{0}")) return invalid_shell();
  return success();
}

void Shell::begin_with(std::string_view hook_file) {
  const auto quoted =
      extension == ".sh" ? quote_for_sh(hook_file) : quote_for_powershell(hook_file);
  prologue.insert(0, concat(". ", quoted, "; "));
}

std::string Shell::file_content(std::string_view script, bool on_windows) const {
  auto content = concat(prologue, script, epilogue);
  if (!on_windows || extension == ".sh") return content;
  // Without a byte order mark, Windows PowerShell 5 reads a script in the ANSI code page.
  return concat(is_windows_powershell() ? "\xEF\xBB\xBF" : "",
                replace_all(replace_all(content, "\r\n", "\n"), "\n", "\r\n"));
}

bool Shell::is_windows_powershell() const {
  return is_named(program, "powershell");
}

bool Shell::is_cmd() const {
  return is_named(program, "cmd");
}

Result<std::string> Shell::line_for(std::string_view script_path) const {
  const bool has_quotes = contains(argument_template, "\"{0}");
  return fill_in(argument_template,
                 has_quotes ? std::string(script_path) : concat('"', script_path, '"'));
}

Result<Strings> Shell::arguments_for(std::string_view script_path) const {
  const bool in_powershell_quotes = extension == ".ps1" && contains(argument_template, "'{0}'");
  const auto path =
      in_powershell_quotes ? with_quotes_doubled(script_path) : std::string(script_path);
  auto arguments = split_arguments(argument_template);
  for (auto& argument : arguments) {
    STOKER_LET(filled, fill_in(argument, path));
    argument = std::move(filled);
  }
  return arguments;
}

std::string quote_for_sh(std::string_view text) {
  return concat("'", replace_all(text, "'", R"('\'')"), "'");
}

std::string quote_for_powershell(std::string_view text) {
  return concat("'", with_quotes_doubled(text), "'");
}

}  // namespace stoker::worker
