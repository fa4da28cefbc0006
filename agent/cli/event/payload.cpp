#include "agent/cli/event/payload.hpp"

#include <algorithm>

#include "agent/fetch/git/ref_plan.hpp"

namespace stoker::cli {
namespace {

using fetch::short_name_of;

class PayloadMaker {
 public:
  PayloadMaker(const Object& github, const Prediction& prediction)
      : github_(github),
        facts_(prediction),
        url_(concat(text("server_url"), "/", text("repository"))),
        user_(Object{{"login", text("actor")}, {"type", "User"}}) {}

  [[nodiscard]] Object make() const {
    auto payload = members_for(text("event_name"));
    payload.set("repository", repository());
    payload.set("sender", user_);
    return payload;
  }

 private:
  [[nodiscard]] std::string text(std::string_view key) const {
    return github_.get(key).to_string();
  }

  [[nodiscard]] Object members_for(const std::string& event) const {
    if (event == "push") return push();
    if (event == "workflow_dispatch") return {{"ref", facts_.ref}};
    if (event == "release") return {{"release", release()}};
    if (event == "create") {
      return {{"ref", text("ref_name")},
              {"ref_type", text("ref_type")},
              {"master_branch", short_name_of(facts_.default_branch)}};
    }
    if (!facts_.pull_request) return {};
    const auto& pull = *facts_.pull_request;
    if (event == "merge_group") {
      return {{"merge_group", Object{{"head_ref", facts_.ref},
                                     {"head_sha", text("sha")},
                                     {"base_ref", pull.base_ref},
                                     {"base_sha", id_or_zeros(pull.base, facts_)}}}};
    }
    return {{"number", parse_number(pull.number)}, {"pull_request", pull_request(pull)}};
  }

  [[nodiscard]] Object repository() const {
    const auto name = text("repository");
    return {{"full_name", name},
            {"name", split(name, '/').back()},
            {"owner", Object{{"login", text("repository_owner")}}},
            {"default_branch", short_name_of(facts_.default_branch)},
            {"fork", false},
            {"html_url", url_},
            {"clone_url", url_ + ".git"}};
  }

  // In a workflow's payload, unlike a webhook's, it has no lists of files.
  [[nodiscard]] Object commit_of(const fetch::Commit& commit) const {
    const auto person = [](const fetch::Commit::Person& who) {
      return Object{{"name", who.name}, {"email", who.email}};
    };
    return {{"id", commit.id},
            {"tree_id", commit.tree},
            {"distinct", true},
            {"message", commit.message},
            {"timestamp", commit.time},
            {"url", concat(url_, "/commit/", commit.id)},
            {"author", person(commit.author)},
            {"committer", person(commit.committer)}};
  }

  [[nodiscard]] Object push() const {
    Array commits;
    for (const auto& commit : facts_.commits) commits.emplace_back(commit_of(commit));
    const auto range = facts_.before.empty() ? text("ref_name")
                                             : concat(facts_.before.substr(0, 12), "...",
                                                      facts_.commit.substr(0, 12));
    return {{"ref", facts_.ref},
            {"before", id_or_zeros(facts_.before, facts_)},
            {"after", facts_.tag_object.empty() ? text("sha") : facts_.tag_object},
            {"created", facts_.before.empty()},
            {"deleted", false},
            {"forced", facts_.is_forced},
            {"base_ref", Value()},
            {"compare", concat(url_, "/compare/", range)},
            {"commits", std::move(commits)},
            {"head_commit", facts_.head_commit ? Value(commit_of(*facts_.head_commit)) : Value()},
            {"pusher", Object{{"name", text("actor")}}}};
  }

  [[nodiscard]] Object release() const {
    return {{"tag_name", text("ref_name")},
            {"name", text("ref_name")},
            {"target_commitish", text("sha")},
            {"body", ""},
            {"draft", false},
            {"prerelease", false},
            {"author", user_},
            {"html_url", concat(url_, "/releases/tag/", text("ref_name"))}};
  }

  [[nodiscard]] Object pull_request(const Prediction::PullRequest& pull) const {
    const auto side = [&](const std::string& ref, const std::string& id) {
      return Object{{"ref", short_name_of(ref)},
                    {"sha", id_or_zeros(id, facts_)},
                    {"label", concat(text("repository_owner"), ":", short_name_of(ref))},
                    {"repo", repository()},
                    {"user", user_}};
    };
    // GitHub proposes the subject of a lone commit, and else the branch's name.
    std::string_view title = short_name_of(pull.head_ref);
    if (facts_.commits.size() == 1) title = split(facts_.commits.front().message, '\n').front();
    return {{"number", parse_number(pull.number)},
            {"state", "open"},
            {"title", title},
            {"body", Value()},
            {"draft", false},
            {"merged", false},
            {"merge_commit_sha", pull.merge.empty() ? Value() : Value(pull.merge)},
            {"commits", static_cast<double>(facts_.commits.size())},
            {"labels", Array()},
            {"user", user_},
            {"html_url", concat(url_, "/pull/", pull.number)},
            {"head", side(pull.head_ref, pull.head)},
            {"base", side(pull.base_ref, pull.base)}};
  }

  const Object& github_;
  const Prediction& facts_;
  std::string url_;
  Value user_;
};

}  // namespace

Object make_payload(const Object& github, const Prediction& prediction) {
  return PayloadMaker(github, prediction).make();
}

std::string id_or_zeros(const std::string& id, const Prediction& prediction) {
  constexpr std::size_t kUsualIdLength = 40;
  return id.empty() ? std::string(std::max(kUsualIdLength, prediction.commit.size()), '0') : id;
}

}  // namespace stoker::cli
