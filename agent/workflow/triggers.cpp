#include "agent/workflow/triggers.hpp"

#include <algorithm>
#include <array>

#include "common/text/regex.hpp"

namespace stoker::workflow {
namespace {

constexpr std::array<std::string_view, 3> kFilterNames{"branches", "tags", "paths"};

std::string ignoring(std::string_view filter) {
  return concat(filter, "-ignore");
}

std::string literally(char c) {
  const bool is_plain = is_letter(c) || is_digit(c) || static_cast<unsigned char>(c) >= 0x80;
  return is_plain ? std::string(1, c) : concat('\\', c);
}

// As in a shell, but ? and + repeat the character before them.
Result<Regex> compile_pattern(std::string_view pattern) {
  std::string regex = "^";
  bool may_repeat = false;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const char c = pattern[at];
    const bool repeats = std::exchange(may_repeat, c != '*') && (c == '?' || c == '+');
    if (repeats) {
      regex += c;
      may_repeat = false;
    } else if (pattern.substr(at).starts_with("**/")) {
      regex += "(?:.*/)?";
      at += 2;
    } else if (pattern.substr(at).starts_with("**")) {
      regex += ".*";
      ++at;
    } else if (c == '*') {
      regex += "[^/]*";
    } else if (c == '[') {
      const auto end = pattern.find(']', at);
      if (end == std::string_view::npos) return input_error("its [ is not closed");
      regex += pattern.substr(at, end + 1 - at);
      at = end;
    } else {
      if (c == '\\' && at + 1 < pattern.size()) ++at;
      regex += literally(pattern[at]);
    }
  }
  return Regex::compile(regex + "$");
}

// The last pattern that matches a name decides, and one that starts with "!" says no.
class PatternList {
 public:
  static Result<PatternList> read(const Template& written) {
    PatternList list;
    for (const auto& item : listed(written)) {
      const auto text = item.text();
      const bool excludes = text.starts_with('!');
      auto regex = compile_pattern(std::string_view(text).substr(excludes ? 1 : 0));
      if (!regex) {
        return input_error(concat("the pattern \"", text, "\" is wrong: ", regex.error().message),
                           "Put \\ before a character that stands for itself.")
            .at(item.position);
      }
      list.patterns_.emplace_back(std::move(*regex), !excludes);
    }
    return list;
  }

  bool matches(std::string_view name) {
    bool matched = false;
    for (auto& [regex, includes] : patterns_) {
      if (const auto found = regex.search(name); found && *found) matched = includes;
    }
    return matched;
  }

 private:
  std::vector<std::pair<Regex, bool>> patterns_;
};

bool has_filter(const Template& trigger, std::string_view filter) {
  return !listed(trigger[filter]).empty() || !listed(trigger[ignoring(filter)]).empty();
}

bool lets_any_pass(const Template& trigger, std::string_view filter, const Strings& names) {
  if (!has_filter(trigger, filter)) return true;
  const bool wanted = !listed(trigger[filter]).empty();
  auto patterns = PatternList::read(wanted ? trigger[filter] : trigger[ignoring(filter)]);
  return patterns &&
         std::ranges::any_of(names, [&](auto& name) { return patterns->matches(name) == wanted; });
}

// An empty value or list says nothing against it.
bool is_listed(const Value& value, const Template& written, Strings names = {}) {
  if (const auto items = listed(written); !items.empty()) {
    names.clear();
    for (const auto& item : items) names.push_back(item.text());
  }
  return !value.truthy() || names.empty() || std::ranges::count(names, value.to_string()) > 0;
}

bool is_pull_request(std::string_view event) {
  return event == "pull_request" || event == "pull_request_target";
}

std::optional<std::string> why_not_this_ref(const Template& trigger, const Value& github) {
  const auto event = github["event_name"].to_string();
  std::string_view filter = "branches";
  std::string name;
  if (is_pull_request(event)) name = github["base_ref"].to_string();
  if (event == "workflow_run") name = github["event"]["workflow_run"]["head_branch"].to_string();
  if (event == "push") {
    name = github["ref_name"].to_string();
    std::string_view other = "tags";
    if (github["ref_type"].to_string() == "tag") std::swap(filter, other);
    if (has_filter(trigger, other) && !has_filter(trigger, filter))
      return concat("it is only for ", other);
  }
  if (name.empty() || lets_any_pass(trigger, filter, {name})) return std::nullopt;
  return concat("its ", filter, " leave out \"", name, '"');
}

}  // namespace

Result<> check_triggers(const Template& on) {
  for (const auto& [event, trigger] : on.entries()) {
    for (const auto filter : kFilterNames) {
      const auto& ignored = trigger[ignoring(filter)];
      if (trigger[filter] && ignored) {
        return input_error(concat('"', event.text(), "\" cannot have both \"", filter, "\" and \"",
                                  ignoring(filter), '"'),
                           concat("Keep \"", filter, "\", and start a pattern with ! to exclude."))
            .at(ignored.position);
      }
      STOKER_TRY(PatternList::read(ignored ? ignored : trigger[filter]));
    }
  }
  return success();
}

std::optional<std::string> why_not_triggered(const Workflow& workflow, const Value& github,
                                             const std::optional<Strings>& changed_files) {
  const auto event = github["event_name"].to_string();
  if (!workflow.has_trigger(event)) return concat("it is on ", join(workflow.triggers(), ", "));
  const auto& trigger = workflow.document["on"][event];
  const auto& action = github["event"]["action"];
  if (!is_listed(action, trigger["types"],
                 is_pull_request(event) ? Strings{"opened", "synchronize", "reopened"} : Strings()))
    return concat("its types leave out \"", action.to_string(), '"');
  if (const auto& name = github["event"]["workflow_run"]["name"];
      !is_listed(name, trigger["workflows"]))
    return concat("its workflows leave out \"", name.to_string(), '"');
  if (auto reason = why_not_this_ref(trigger, github)) return reason;
  const bool has_changes = changed_files && github["ref_type"].to_string() != "tag";
  if (has_changes && !lets_any_pass(trigger, "paths", *changed_files))
    return "its paths leave out every file that has changed";
  return std::nullopt;
}

}  // namespace stoker::workflow
