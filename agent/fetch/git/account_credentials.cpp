#include "agent/fetch/git/account_credentials.hpp"

#include <algorithm>
#include <array>

#include "agent/fetch/git/config_file.hpp"

namespace stoker::fetch {
namespace {

// Too many settings can carry a credential, and one for a URL cannot be overridden for all. So
// those that only say how to reach a server are picked out.
bool is_about_the_route(std::string_view key) {
  const auto name = key.substr(key.rfind('.') + 1);
  if (key.starts_with("url.")) {
    return name == "insteadof" && !contains(key, "@") &&
           (key.starts_with("url.https://") || key.starts_with("url.http://"));
  }
  constexpr std::array kStarts{
      "proxy",          "ssl",      "schannel",       "pinnedpubkey", "version",
      "curloptresolve", "lowspeed", "followredirects"};
  const auto starts_name = [&](const char* start) { return name.starts_with(start); };
  if (key.starts_with("http.")) return std::ranges::any_of(kStarts, starts_name);
  return key == "safe.directory" || key == "core.longpaths";
}

}  // namespace

Task<Result<StringMap>> without_account_credentials(ProgramRunner& runner, StringMap environment,
                                                    Path home) {
  GitSettings kept{{"http.emptyAuth", "false"}};  // Kerberos, and Windows' own logon.
  // Actions and tools may come as archives to a machine that has no git.
  if (runner.find("git")) {
    Git git(runner, home);
    STOKER_CO_LET(listing, co_await git.ask("config", "--list", "--null"));
    for (const auto& [key, value] : parse_settings(listing)) {
      if (!is_about_the_route(key)) continue;
      const bool is_in_home = value.starts_with("~/");
      kept.emplace_back(key, is_in_home ? concat(environment.get("HOME"), value.substr(1)) : value);
    }
  }
  for (const auto* name : {"XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_PARAMETERS",
                           "GIT_ASKPASS", "SSH_ASKPASS", "SSH_AUTH_SOCK", "NETRC"}) {
    environment.erase(name);
  }
  environment.set("HOME", home.string());  // For .netrc too.
  environment.set("GIT_CONFIG_NOSYSTEM", "1");
  add_git_settings(environment, "0", kept);
  co_return environment;
}

}  // namespace stoker::fetch
