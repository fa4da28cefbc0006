#include "agent/diagnosis/findings.hpp"

#include <algorithm>

namespace stoker::diagnosis {
namespace {

constexpr std::size_t kMatchesPerRule = 5;

Strings captures_of(const Regex& pattern) {
  Strings captures;
  for (std::size_t group = 1; group <= pattern.group_count(); ++group) {
    if (!pattern.group(group).empty()) captures.emplace_back(pattern.group(group));
  }
  if (captures.empty()) captures.emplace_back(pattern.group(0));
  return captures;
}

}  // namespace

void Findings::look_at(std::string_view line, bool may_be_stop) {
  ++lines_;
  for (std::size_t rule = 0; rule < rules_.size(); ++rule) {
    if (!contains(line, rules_[rule].literal)) continue;
    if (rules_[rule].weight == Weight::stopped && !may_be_stop) continue;
    if (rules_[rule].pick == Rule::Pick::after_lead_in && !follows_lead_in(rules_[rule])) continue;
    auto& pattern = patterns_[rule];
    if (!pattern) {
      auto compiled = Regex::compile(rules_[rule].pattern);
      if (!compiled) continue;
      pattern = std::move(*compiled);
    }
    if (const auto found = pattern->search(line); !found || !*found) continue;
    keep(rule, line);
    // It is also kept as any other line would be, in case it turns out to be one.
    if (rules_[rule].weight != Weight::stopped) return;
  }
}

void Findings::disbelieve_timeouts() {
  std::erase_if(matches_, [&](const auto& entry) {
    return rules_[entry.first].weight == Weight::stopped &&
           rules_[entry.first].name == kTimeoutRule;
  });
}

bool Findings::follows_lead_in(const Rule& rule) const {
  constexpr std::uint64_t kLongestQuotation = 6;  // Of the source, with its markers.
  return lead_in_.tool == rule.tool() && lines_ <= lead_in_.number + kLongestQuotation;
}

void Findings::keep(std::size_t rule, std::string_view line) {
  const auto weight = rules_[rule].weight;
  if (weight == Weight::lead_in) {
    lead_in_ = {rules_[rule].tool(), std::string(line), lines_};
    return;
  }
  if (weight == Weight::follow_up) {
    for (auto& [other, matches] : matches_) {
      if (matches.back().number + 1 == lines_) matches.back().place = line;
    }
    return;
  }
  std::string place;
  if (lead_in_.tool == rules_[rule].tool()) place = std::exchange(lead_in_, {}).line;
  auto& kept = matches_[rule];
  if (rules_[rule].pick != Rule::Pick::first) kept.clear();
  if (kept.size() == kMatchesPerRule) return;
  auto captures = captures_of(patterns_[rule].value());
  if (std::ranges::find(kept, captures, &Match::captures) == kept.end())
    kept.push_back({lines_, std::string(line), std::move(captures), std::move(place)});
}

Strings Findings::context_of(std::size_t rule) const {
  const auto& chosen = matches_.at(rule).front();
  std::map<std::uint64_t, std::string> lines;
  for (const auto& [other, matches] : matches_) {
    if (rules_[other].tool() != rules_[rule].tool() || rules_[other].weight == Weight::exit_code ||
        rules_[other].weight == Weight::wrapper)
      continue;
    for (const auto& match : matches) {
      if (match.number != chosen.number) lines.emplace(match.number, match.line);
    }
  }
  Strings context;
  if (!chosen.place.empty()) context.push_back(chosen.place);
  for (auto& [number, line] : lines) context.push_back(std::move(line));
  return context;
}

std::optional<Findings::Verdict> Findings::verdict() const {
  // Between equals, what came later is nearer to the step's end.
  const auto merit = [&](const auto& entry) {
    return std::pair(rules_[entry.first].weight, entry.second.front().number);
  };
  const auto best = std::ranges::max_element(matches_, {}, merit);
  if (best == matches_.end() || merit(*best).first == Weight::detail) return std::nullopt;
  const auto& rule = rules_[best->first];
  const auto& match = best->second.front();
  return Verdict{rule.weight,
                 {.rule = rule.name,
                  .failure_lines = {match.line},
                  .failure_captures = match.captures,
                  .failure_context = context_of(best->first),
                  .explanation = rule.explanation}};
}

}  // namespace stoker::diagnosis
