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
    return run_showing(Echo::everything, arguments...);
  }
  // Leaves no trace in the log.
  template <class... Arguments>
  Task<Result<std::string>> ask(const Arguments&... arguments) {
    return run_showing(Echo::nothing, arguments...);
  }

  template <class... Arguments>
  Task<Result<std::string>> run_showing(Echo echo, const Arguments&... arguments) {
    Invocation invocation{"git", {}, directory_, environment_, echo};
    (add(invocation.arguments, arguments), ...);
    return runner_.run(std::move(invocation));
  }

  Task<Result<>> init_bare(bool uses_sha256);

 private:
  static void add(Strings& list, std::string_view argument) { list.emplace_back(argument); }
  static void add(Strings& list, const Strings& more) {
    list.insert(list.end(), more.begin(), more.end());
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
bool is_sha256_id(std::string_view commit);
// "refs/heads/a/b" is "a/b", and so is "a/b".
std::string_view short_name_of(std::string_view ref);

}  // namespace stoker::source
