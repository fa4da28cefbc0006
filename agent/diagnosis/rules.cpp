#include "agent/diagnosis/rules.hpp"

#include <algorithm>
#include <array>

#include "agent/diagnosis/own_rules.hpp"
#include "common/text/regex.hpp"
#include "common/text/suggestion.hpp"
#include "common/yaml.hpp"

namespace stoker::diagnosis {
namespace {

std::array<std::span<const OwnRule>, 5> own_rules() {
  return {opening_rules(), test_rules(), build_rules(), package_rules(), shape_rules()};
}

Result<Rule> read_rule(const yaml::Node& node) {
  Rule rule;
  for (const auto& [key, value] : node.entries) {
    if (!value.is_scalar())
      return input_error(concat('"', key.text, "\" takes one value"),
                         "Write no list or mapping here.")
          .at(value.position);
    if (key.text == "name") {
      rule.name = value.text;
    } else if (key.text == "explanation") {
      rule.explanation = value.text;
    } else if (key.text == "pattern") {
      rule.pattern = value.text;
      if (const auto compiled = Regex::compile(rule.pattern); !compiled)
        return compiled.error().during("the pattern cannot be used").at(value.position);
    } else {
      const Strings keys{"name", "pattern", "explanation"};
      return input_error(concat("unknown key \"", key.text, '"'), suggest(key.text, keys))
          .at(key.position);
    }
  }
  if (!rule.name.empty() && !rule.pattern.empty()) return rule;
  return input_error("a rule needs a name and a pattern", "Write both.").at(node.position);
}

Result<std::vector<Rule>> read_operators_rules(std::string_view text) {
  STOKER_LET(root, yaml::parse(text));
  if (root.kind != yaml::Kind::sequence && root.kind != yaml::Kind::null)
    return input_error("the rules must be a list", "Start each with \"- name:\".")
        .at(root.position);
  std::vector<Rule> rules;
  for (const auto& item : root.items) {
    STOKER_LET(rule, read_rule(item));
    rules.push_back(std::move(rule));
  }
  return rules;
}

}  // namespace

bool is_vague(std::string_view rule) {
  for (const auto table : own_rules()) {
    if (const auto found = std::ranges::find(table, rule, &OwnRule::name); found != table.end())
      return found->weight <= Weight::complaint || found->weight == Weight::crash ||
             rule == kSignalRule;
  }
  return rule == kSilentRule;
}

Result<std::vector<Rule>> read_rules(std::string_view text, std::string_view file) {
  auto rules = read_operators_rules(text);
  if (!rules) return rules.error().in_file(file, text);
  for (const auto table : own_rules()) {
    for (const auto& own : table)
      rules->push_back({own.name, own.weight, own.pick, own.literals, own.pattern, own.reach});
  }
  return rules;
}

}  // namespace stoker::diagnosis
