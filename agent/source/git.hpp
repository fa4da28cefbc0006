#pragma once

#include "agent/source/program_runner.hpp"

namespace stoker::source {

// Runs git in one folder. Arguments are strings, or lists of them.
class Git {
 public:
  Git(ProgramRunner& runner, Path directory);

  // The token goes to `server_url` alone, and through the environment, never on a command line.
  void authenticate(std::string_view server_url, std::string_view token);

  template <class... Arguments>
  Task<Result<std::string>> run(const Arguments&... arguments) {
    return start(false, arguments...);
  }
  // Leaves no trace in the log.
  template <class... Arguments>
  Task<Result<std::string>> ask(const Arguments&... arguments) {
    return start(true, arguments...);
  }

 private:
  static void add(Strings& list, std::string_view argument) { list.emplace_back(argument); }
  static void add(Strings& list, const Strings& more) {
    list.insert(list.end(), more.begin(), more.end());
  }

  template <class... Arguments>
  Task<Result<std::string>> start(bool quiet, const Arguments&... arguments) {
    Invocation invocation{"git", {}, directory_, environment_, quiet};
    (add(invocation.arguments, arguments), ...);
    return runner_.run(std::move(invocation));
  }

  ProgramRunner& runner_;
  Path directory_;
  StringMap environment_;
};

// Inside a git hook these variables name the user's repository, and would turn every git command
// of a job on it.
void forget_enclosing_repository(StringMap& environment);

// The header that carries a token to a git server.
std::string authorization_header(std::string_view token);
std::string repository_url(std::string_view server_url, std::string_view repository);
bool is_commit_id(std::string_view text);

}  // namespace stoker::source
