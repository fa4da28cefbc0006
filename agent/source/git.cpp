#include "agent/source/git.hpp"

#include "agent/job/token_login.hpp"

namespace stoker::source {

Git::Git(ProgramRunner& runner, Path directory)
    : runner_(runner),
      directory_(std::move(directory)),
      environment_{{"GIT_TERMINAL_PROMPT", "0"},
                   {"GCM_INTERACTIVE", "Never"},
                   // Even looking must not write to a user's repository.
                   {"GIT_OPTIONAL_LOCKS", "0"},
                   // If this folder's repository is damaged, git must not take one further up.
                   {"GIT_CEILING_DIRECTORIES", directory_.parent_path().string()}} {}

void Git::authenticate(std::string_view server_url, std::string_view token) {
  if (token.empty()) return;
  environment_.set("GIT_CONFIG_COUNT", "1");
  environment_.set("GIT_CONFIG_KEY_0",
                   concat("http.", repository_url(server_url, ""), ".extraheader"));
  environment_.set("GIT_CONFIG_VALUE_0", authorization_header(token));
}

Task<Result<>> Git::init_bare(bool uses_sha256) {
  const auto* format = uses_sha256 ? "--object-format=sha256" : "--object-format=sha1";
  STOKER_CO_TRY(co_await ask("init", "--bare", "--template=", format));

  co_return success();
}

void forget_enclosing_repository(StringMap& environment) {
  for (const auto* name :
       {"GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE",
        "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_GRAFT_FILE",
        "GIT_SHALLOW_FILE", "GIT_NAMESPACE", "GIT_PREFIX", "GIT_CONFIG"}) {
    environment.erase(name);
  }
}

std::string authorization_header(std::string_view token) {
  return concat("AUTHORIZATION: basic ", basic_login_for(token));
}

std::string repository_url(std::string_view server_url, std::string_view repository) {
  return concat(server_url, server_url.ends_with('/') ? "" : "/", repository);
}

bool is_commit_id(std::string_view text) {
  return (text.size() == 40 || text.size() == 64) &&
         text.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
}

bool is_sha256_id(std::string_view commit) {
  return commit.size() == 64;
}

std::string_view short_name_of(std::string_view ref) {
  return ref.starts_with("refs/") ? ref.substr(ref.find('/', 5) + 1) : ref;
}

}  // namespace stoker::source
