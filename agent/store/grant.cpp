#include "agent/store/grant.hpp"

#include <algorithm>

namespace stoker::store {
namespace {

// In several events of a pull request, github.ref is a branch. Its code must not leave a cache
// there for trusted runs to execute.
std::string own_ref(const Value& github) {
  auto ref = github["ref"].to_string();
  if (!github["event_name"].to_string().starts_with("pull_request") ||
      ref.starts_with("refs/pull/"))
    return ref;
  const auto number = github["event"]["pull_request"]["number"].to_string();
  return concat("refs/pull/", number.empty() ? ref : number, "/merge");
}

}  // namespace

Grant Grant::for_job(std::string job, std::string run_key, const Value& github) {
  Strings refs{own_ref(github)};
  const auto add = [&](std::string_view prefix, const std::string& name) {
    auto ref = concat(prefix, name);
    if (!name.empty() && std::ranges::count(refs, ref) == 0) refs.push_back(std::move(ref));
  };
  add("", github["ref"].to_string());
  add("refs/heads/", github["base_ref"].to_string());
  const auto named = github["event"]["repository"]["default_branch"].to_string();
  for (const auto& branch : named.empty() ? Strings{"main", "master"} : Strings{named})
    add("refs/heads/", branch);
  return {.job = std::move(job),
          .repository = to_lower(github["repository"].to_string()),
          .run_key = std::move(run_key),
          .run_id = github["run_id"].to_string(),
          .cache_refs = std::move(refs)};
}

}  // namespace stoker::store
