// Reads and checks a problem matcher's file. The messages are the official runner's.
#include "agent/job/result.hpp"
#include "agent/worker/output/problem_matcher.hpp"

namespace stoker::worker {
namespace {

using Pattern = ProblemMatcher::Pattern;
using FieldsSet = std::array<bool, ProblemMatcher::kFieldNames.size()>;

Result<Pattern> read_pattern(const Value& written, bool may_loop, FieldsSet& fields_set) {
  STOKER_LET(regex, Regex::compile(written["regexp"].to_string()));
  Pattern pattern{.regex = std::move(regex), .loops = written["loop"].truthy()};
  if (pattern.loops && !may_loop) {
    return input_error("Only the last pattern in a multiline matcher may set 'loop'");
  }
  if (pattern.loops && written["message"].is(Value::Kind::null)) {
    return input_error("The loop pattern must set 'message'");
  }
  for (std::size_t field = 0; field < fields_set.size(); ++field) {
    const auto name = ProblemMatcher::kFieldNames.at(field);
    if (written[name].is(Value::Kind::null)) continue;
    if (std::exchange(fields_set.at(field), true)) {
      return input_error(concat("The property '", name, "' is set twice"));
    }
    const double group = written[name].to_number();
    if (!(group >= 0 && group <= static_cast<double>(pattern.regex.group_count()))) {
      return input_error(concat("The property '", name, "' is set to ", written[name].to_string(),
                                " which is out of range"));
    }
    pattern.groups.at(field) = static_cast<std::size_t>(group);
  }
  return pattern;
}

Result<std::shared_ptr<ProblemMatcher>> read_matcher(const Value& written) {
  const auto owner = written["owner"].to_string();
  if (owner.empty()) return input_error("Owner must not be empty");
  ProblemMatcher::Problem defaults;
  defaults[ProblemMatcher::kFromPath] = written["fromPath"].to_string();
  const auto& severity = defaults[ProblemMatcher::kSeverity] = written["severity"].to_string();
  if (!severity.empty() && !severity_named(severity)) {
    return input_error(
        concat("Matcher '", owner, "' contains unexpected default severity '", severity, "'"));
  }

  const auto& items = written["pattern"].items();
  if (items.empty())
    return input_error(concat("Matcher '", owner, "' does not contain any patterns"));
  std::vector<Pattern> patterns;
  FieldsSet fields_set{};
  for (const auto& item : items) {
    STOKER_LET(pattern, read_pattern(item, items.size() > 1 && &item == &items.back(), fields_set));
    patterns.push_back(std::move(pattern));
  }
  if (!fields_set[ProblemMatcher::kMessage])
    return input_error("At least one pattern must set 'message'");
  return std::make_shared<ProblemMatcher>(owner, std::move(defaults), std::move(patterns));
}

}  // namespace

Result<std::vector<std::shared_ptr<ProblemMatcher>>> read_problem_matchers(const Value& document) {
  std::vector<std::shared_ptr<ProblemMatcher>> matchers;
  OrderedMap<bool> owners;
  for (const auto& written : document["problemMatcher"].items()) {
    STOKER_LET(matcher, read_matcher(written));
    if (owners.contains(matcher->owner())) {
      return input_error(concat("Duplicate owner name '", matcher->owner(), "'"));
    }
    owners.set(matcher->owner(), true);
    matchers.push_back(std::move(matcher));
  }
  return matchers;
}

}  // namespace stoker::worker
