#include "agent/fetch/git/server_refs.hpp"

#include <algorithm>

#include "agent/fetch/git/git_failure.hpp"
#include "common/http/backoff.hpp"
#include "common/text/suggestion.hpp"

namespace stoker::fetch {
namespace {

using namespace std::chrono_literals;

constexpr int kMostTries = 5;
constexpr std::size_t kMostNamesShown = 20;

Task<Result<std::string>> ask_server(Git& git, Strings arguments, StopToken& stop) {
  http::Backoff backoff(1s, 20s);
  for (int tries = 1;; ++tries) {
    auto listing = co_await git.ask("ls-remote", arguments);
    if (listing) co_return listing;
    if (classify_git_failure(listing.error().message) != GitFailure::passing) {
      if (!listing.error().advice.empty()) co_return listing;
      co_return listing.error().advising(
          "Check the repository's name, and that the token may read it.");
    }
    if (tries == kMostTries) co_return listing;
    const bool rested = co_await stop.sleep(backoff.next());
    if (!rested) co_return listing;
  }
}

}  // namespace

Task<Result<ServerRefs>> ServerRefs::list(Git& git, std::string url, StopToken& stop) {
  Strings arguments{"--heads", "--tags", "--", std::move(url)};
  STOKER_CO_LET(listing, co_await ask_server(git, std::move(arguments), stop));
  ServerRefs refs;
  for (const auto line : split_lines(listing)) {
    auto columns = split_once(line, "\t");
    if (!columns) continue;
    // An annotated tag comes twice, the second time with its commit.
    if (columns->after.ends_with("^{}")) columns->after.remove_suffix(3);
    refs.commits_.set(columns->after, std::string(columns->before));
  }
  co_return refs;
}

bool ServerRefs::has_branch_or_tag(std::string_view name) const {
  return commits_.contains(concat("refs/heads/", name)) ||
         commits_.contains(concat("refs/tags/", name));
}

Error ServerRefs::missing_name(std::string_view name) const {
  return input_error(concat("it has no branch or tag '", name, "'"), advice_about(name));
}

bool ServerRefs::uses_sha256() const {
  return !commits_.empty() && is_sha256_id(commits_.begin()->second);
}

std::string ServerRefs::advice_about(std::string_view name) const {
  Strings names;
  for (const auto& [ref, commit] : commits_) names.emplace_back(short_name_of(ref));
  if (names.empty()) return "It has no branches or tags at all.";
  if (const auto* meant = likely_meaning(short_name_of(name), names);
      meant && names.size() > kMostNamesShown)
    return concat("It has '", *meant, "', among ", names.size(), " branches and tags.");
  const auto count = names.size();
  names.resize(std::min(count, kMostNamesShown));
  return concat("It has ", join(names, ", "),
                count > names.size() ? concat(" and ", count - names.size(), " more.") : ".");
}

Task<Result<std::string>> default_branch_of(Git& git, std::string url, StopToken& stop) {
  Strings arguments{"--symref", "--", std::move(url), "HEAD"};
  STOKER_CO_LET(listing, co_await ask_server(git, std::move(arguments), stop));
  for (const auto line : split_lines(listing)) {
    if (line.starts_with("ref: ") && line.ends_with("\tHEAD"))
      co_return std::string(line.substr(5, line.size() - 10));
  }
  co_return input_error("it has no default branch", "Name one in the input \"ref\".");
}

}  // namespace stoker::fetch
