#include "agent/cli/event/event_ref.hpp"

#include "agent/fetch/git/ref_plan.hpp"
#include "common/text/suggestion.hpp"

namespace stoker::cli {
namespace {

using fetch::kHeads;
using fetch::kTags;

// A bare name is a tag's if there is such a tag and no such branch.
std::string whole_name(const std::string& name, const fetch::Clone& clone,
                       std::string_view usual = kHeads) {
  if (name.empty() || name.starts_with("refs/")) return name;
  const auto branch = concat(kHeads, name);
  const bool is_branch = clone.served.contains(branch) || clone.own_branches.contains(branch);
  return concat(!is_branch && clone.served.contains(concat(kTags, name)) ? kTags : usual, name);
}

// As git-check-ref-format(1) has it.
Result<> check_ref_name(const std::string& ref) {
  bool is_good = ref.find_first_of(":*?[\\^~\x7f") == std::string::npos && !contains(ref, "..") &&
                 !contains(ref, "@{") && !ref.ends_with('.') && split(ref, '/').size() > 2;
  for (const char c : ref) is_good = is_good && static_cast<unsigned char>(c) > ' ';
  for (const auto part : split(ref, '/'))
    is_good = is_good && !part.empty() && !part.starts_with('.') && !part.ends_with(".lock");
  if (is_good) return success();
  return input_error(concat('"', ref, "\" cannot be the name of a ref"),
                     "Write a branch or a tag, such as main or refs/tags/v1.");
}

std::string ref_in_payload(const LocalEvent& event, const fetch::Clone& clone) {
  const auto& payload = event.payload;
  if (event.name == "release" && payload["release"]["tag_name"].truthy())
    return concat(kTags, payload["release"]["tag_name"].to_string());
  if (event.name.starts_with("deployment")) {
    const auto name = payload["deployment"]["ref"].to_string();
    if (!name.empty() && !fetch::is_commit_id(name)) return whole_name(name, clone);
  }
  auto ref = payload["ref"].to_string();
  if (ref.starts_with("refs/")) return ref;
  if (ref.empty() || !runs_on_pushed_ref(event.name)) return {};
  return payload["ref_type"].to_string() == "tag" ? concat(kTags, ref) : whole_name(ref, clone);
}

Result<std::string> base_named(std::string name, const fetch::Clone& clone) {
  if (name.starts_with("origin/") && !clone.served.contains(concat(kHeads, name)))
    name.erase(0, name.find('/') + 1);
  auto ref = name.starts_with(kHeads) ? name : concat(kHeads, name);
  if (clone.served.contains(ref)) return ref;
  Strings branches;
  for (const auto& [known, id] : clone.served) {
    if (known.starts_with(kHeads)) branches.emplace_back(fetch::short_name_of(known));
  }
  return input_error(concat("--base cannot be \"", name, "\": ",
                            clone.knows_origin ? "origin" : "the project", " has no such branch"),
                     branches.empty() ? "Leave --base out." : suggest(name, branches));
}

Result<Prediction::PullRequest> pull_request_of(const LocalEvent& event, const fetch::Clone& clone,
                                                const RefChoice& choice,
                                                const std::string& default_branch) {
  const auto& given = event.payload["pull_request"];
  const auto branch = [](const Value& name) {
    const auto text = name.to_string();
    return text.empty() || text.starts_with("refs/") ? text : concat(kHeads, text);
  };
  Prediction::PullRequest pull{.number = given["number"].to_string(),
                               .head_ref = branch(given["head"]["ref"]),
                               .base_ref = branch(given["base"]["ref"])};
  if (!parse_integer(pull.number)) pull.number = "1";
  if (pull.base_ref.empty()) pull.base_ref = branch(event.payload["merge_group"]["base_ref"]);
  if (!choice.base.empty()) {
    STOKER_LET(named, base_named(choice.base, clone));
    pull.base_ref = named;
  }
  if (pull.base_ref.empty()) pull.base_ref = default_branch;
  if (!choice.ref.empty()) pull.head_ref = branch(choice.ref);
  if (pull.head_ref.empty()) {
    pull.head_ref = concat(kHeads, fetch::short_name_of(clone.current_ref));
    // No branch is merged into itself.
    if (pull.head_ref == pull.base_ref) pull.head_ref += "-changes";
  }
  STOKER_TRY(check_ref_name(pull.head_ref));
  STOKER_TRY(check_ref_name(pull.base_ref));
  return pull;
}

std::string ref_of_pull_request(const LocalEvent& event, const Prediction::PullRequest& pull,
                                const fetch::Clone& clone, const std::string& default_branch) {
  if (event.name == "pull_request_target") return default_branch;
  if (event.name == "merge_group") {
    if (const auto& given = event.payload["merge_group"]["head_ref"]; given.truthy())
      return whole_name(given.to_string(), clone);
    return concat(kHeads, "gh-readonly-queue/", fetch::short_name_of(pull.base_ref), "/pr-",
                  pull.number, "-", clone.commit_of(pull.base_ref));
  }
  if (event.payload["pull_request"]["merged"].truthy()) return pull.base_ref;
  return concat("refs/pull/", pull.number, "/merge");
}

std::string ref_of_other(const LocalEvent& event, const fetch::Clone& clone,
                         const RefChoice& choice, const std::string& default_branch) {
  const bool is_release = event.name == "release";
  if (!choice.ref.empty()) return whole_name(choice.ref, clone, is_release ? kTags : kHeads);
  if (auto given = ref_in_payload(event, clone); !given.empty()) return given;
  if (!is_release) return runs_on_pushed_ref(event.name) ? clone.current_ref : default_branch;
  if (clone.current_ref.starts_with(kTags)) return clone.current_ref;
  const auto branch = clone.own_branches.find(clone.current_ref);
  auto tag = branch == clone.own_branches.end() ? "" : clone.tag_at(branch->second);
  return tag.empty() ? concat(kTags, "v0.0.0") : tag;
}

}  // namespace

bool is_about_pull_request(const LocalEvent& event) {
  return event.name.starts_with("pull_request") || event.name == "merge_group";
}

bool runs_on_pushed_ref(std::string_view event) {
  return event == "push" || event == "workflow_dispatch" || event == "workflow_call" ||
         event == "create" || event == "registry_package" || event.starts_with("deployment");
}

Result<Prediction> refs_of(const LocalEvent& event, const fetch::Clone& clone,
                           const RefChoice& choice) {
  const auto named = event.payload["repository"]["default_branch"].to_string();
  Prediction prediction{.default_branch =
                            named.empty() ? clone.default_branch : concat(kHeads, named)};
  if (is_about_pull_request(event)) {
    STOKER_LET(pull, pull_request_of(event, clone, choice, prediction.default_branch));
    prediction.ref = ref_of_pull_request(event, pull, clone, prediction.default_branch);
    prediction.pull_request = std::move(pull);
  } else if (!choice.base.empty()) {
    return input_error(concat("--base is for a pull request, and the event is ", event.name),
                       "Add --event pull_request.");
  } else {
    prediction.ref = ref_of_other(event, clone, choice, prediction.default_branch);
  }
  STOKER_TRY(check_ref_name(prediction.ref));
  return prediction;
}

}  // namespace stoker::cli
