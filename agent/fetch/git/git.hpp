#pragma once

#include "agent/fetch/program_runner.hpp"

namespace stoker::fetch {

using GitSettings = std::vector<std::pair<std::string, std::string>>;

// For a fetch from this machine, where making the pack small takes longer than it saves.
inline constexpr const char* kQuickPacking =
    "--upload-pack=git -c pack.window=0 -c pack.compression=1 upload-pack";

// Runs git in one folder. Arguments are strings, or lists of them.
class Git {
 public:
  Git(ProgramRunner& runner, Path directory);
  // With the settings and the token of `other`, in another folder.
  Git(const Git& other, Path directory);

  // For these commands alone. It goes through the environment, never on a command line.
  void configure(std::string_view key, std::string_view value);
  // The token goes to `server_url` alone.
  void authenticate(std::string_view server_url, std::string_view token);
  void set_variable(std::string_view name, std::string value) {
    environment_.set(name, std::move(value));
  }
  void treat_as_bare() { set_variable("GIT_DIR", "."); }
  // For "git init". A git that is too old to have the option ignores this.
  void choose_object_format(bool uses_sha256) {
    set_variable("GIT_DEFAULT_HASH", uses_sha256 ? "sha256" : "sha1");
  }
  void borrow_objects_of(const Path& bare_repository);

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
    Strings list;
    (add(list, arguments), ...);
    return start(std::move(list), echo);
  }

  Task<Result<>> init_bare(bool uses_sha256);

 private:
  static void add(Strings& list, std::string_view argument) { list.emplace_back(argument); }
  static void add(Strings& list, const Strings& more) {
    list.insert(list.end(), more.begin(), more.end());
  }
  Task<Result<std::string>> start(Strings arguments, Echo echo);

  ProgramRunner& runner_;
  Path directory_;
  StringMap environment_;
  GitSettings settings_;
};

// Fails if there is no git, or one that is too old for a checkout.
Task<Result<>> check_git(ProgramRunner& runner, Path directory);

// After those that a program would inherit, whose GIT_CONFIG_COUNT is `inherited_count`.
void add_git_settings(StringMap& environment, std::string_view inherited_count,
                      const GitSettings& settings);
// Inside a git hook these variables name the user's repository, and would turn every git command
// of a job on it.
void forget_enclosing_repository(StringMap& environment);

// Those that a killed git leaves. No other may be at work there.
Result<> remove_stale_locks(const Path& git_folder);

// The setting, and its value, that carry a token to a git server.
std::string header_key_for(std::string_view server_url);
std::string authorization_header(std::string_view token);
std::string repository_url(std::string_view server_url, std::string_view repository);

struct Remote {
  std::string server_url;
  std::string repository;
  std::string token;

  [[nodiscard]] std::string url() const { return repository_url(server_url, repository); }
};

// Git redraws such a line for every percent.
bool is_git_progress(std::string_view line);

bool is_commit_id(std::string_view text);
bool is_sha256_id(std::string_view commit);
// "refs/heads/a/b" is "a/b", and so is "a/b".
std::string_view short_name_of(std::string_view ref);

}  // namespace stoker::fetch
