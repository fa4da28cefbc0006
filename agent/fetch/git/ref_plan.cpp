#include "agent/fetch/git/ref_plan.hpp"

#include <optional>

#include "common/text/text.hpp"

namespace stoker::fetch {
namespace {

constexpr std::string_view kPulls = "refs/pull/";
constexpr std::string_view kLoneCommit = "refs/stoker/commit";

Transfer by_name(const std::string& name) {
  return {name, name, local_name_of(name)};
}

// Nothing for a tag, which is fetched as it is, with its annotation.
std::optional<Transfer> by_commit(const RefRequest& request) {
  const auto& ref = request.ref;
  if (ref.starts_with(kTags) && !request.has_old_tag_rules) return std::nullopt;
  if (ref.starts_with(kHeads) || ref.starts_with(kPulls) || ref.starts_with(kTags))
    return Transfer{request.commit, ref, local_name_of(ref)};
  return Transfer{request.commit, std::string(kLoneCommit), ""};
}

RefPlan plan_all_history(const RefRequest& request) {
  RefPlan plan{{by_name(concat(kHeads, "*")), by_name(concat(kTags, "*"))}};
  const auto& ref = request.ref;
  if (request.commit.empty()) {
    if (ref.starts_with("refs/") && !ref.starts_with(kHeads) && !ref.starts_with(kTags))
      plan.transfers.push_back(by_name(ref));
  } else if (ref.starts_with(kPulls)) {
    plan.transfers.push_back({request.commit, ref, local_name_of(ref)});
  } else {
    // Its branch may have moved away from it. The checkout then puts the branch back.
    plan.transfers.push_back({request.commit, std::string(kLoneCommit), ""});
  }
  return plan;
}

}  // namespace

bool names_clash(std::string_view one, std::string_view other) {
  const auto a = to_lower(one) + "/";
  const auto b = to_lower(other) + "/";
  return a != b && (a.starts_with(b) || b.starts_with(a));
}

std::string local_name_of(std::string_view ref) {
  if (ref.starts_with(kHeads)) return concat("refs/remotes/origin/", ref.substr(kHeads.size()));
  if (ref.starts_with(kPulls)) return concat("refs/remotes/pull/", ref.substr(kPulls.size()));
  return std::string(ref);
}

RefPlan plan_refs(const RefRequest& request) {
  if (request.depth == 0) return plan_all_history(request);
  if (request.is_clone)
    return {{by_name(request.ref), {request.commit, std::string(kLoneCommit), ""}}};
  RefPlan plan{.follows_tags = request.fetch_tags && request.has_old_tag_rules};
  auto& transfers = plan.transfers;
  const auto& ref = request.ref;
  const bool takes_all_tags = request.fetch_tags && !request.has_old_tag_rules;
  if (takes_all_tags) transfers.push_back(by_name(concat(kTags, "*")));

  if (const auto exact = request.commit.empty() ? std::nullopt : by_commit(request)) {
    transfers.push_back(*exact);
  } else if (!ref.starts_with("refs/")) {
    // Patterns, since either may be missing.
    transfers.push_back(by_name(concat(kHeads, ref, "*")));
    if (!takes_all_tags) transfers.push_back(by_name(concat(kTags, ref, "*")));
  } else if (!takes_all_tags || !ref.starts_with(kTags)) {
    transfers.push_back(by_name(ref));
  }
  return plan;
}

}  // namespace stoker::fetch
