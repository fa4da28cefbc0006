#pragma once

#include <string>
#include <string_view>

#include "common/result.hpp"
#include "common/text/text.hpp"

namespace stoker::worker {

struct Shell {
  std::string program;
  std::string argument_template;  // With {0} for the script.
  std::string extension;
  std::string prologue;
  std::string epilogue;

  // An error if the template has no place for the script.
  [[nodiscard]] Result<> check() const;
  // Has the script read that file first, on its first line, so that line numbers stay.
  void begin_with(std::string_view hook_file);
  // What the script's file holds. On Windows, only a shell of Unix gets LF for line endings.
  [[nodiscard]] std::string file_content(std::string_view script, bool on_windows) const;

  [[nodiscard]] bool is_windows_powershell() const;
  // cmd.exe takes its command line as it is, where other programs get a list of words.
  [[nodiscard]] bool is_cmd() const;
  [[nodiscard]] Result<std::string> line_for(std::string_view script_path) const;
  // A path with spaces stays one argument, which it does not under the official runner.
  [[nodiscard]] Result<Strings> arguments_for(std::string_view script_path) const;
};

// From a step's `shell`: a name that GitHub knows, or a command with {0}.
Shell parse_shell(std::string_view text);

// By Windows' rules on every system, as the official runner does: white space separates, double
// quotes group, \" is a quote, and single quotes are ordinary.
Strings split_arguments(std::string_view text);

// As one word of a script.
std::string quote_for_sh(std::string_view text);
std::string quote_for_powershell(std::string_view text);

}  // namespace stoker::worker
