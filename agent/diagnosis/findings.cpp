#include "agent/diagnosis/findings.hpp"

#include <algorithm>
#include <functional>
#include <tuple>
#include <utility>

namespace stoker::diagnosis {
namespace {

constexpr std::size_t kMatchesPerRule = 5;
constexpr std::size_t kMostRelatedLines = 12;
// In lines.
constexpr std::uint64_t kWidestGap = 25;  // Within one burst of errors.
constexpr std::uint64_t kLastWords = 8;
constexpr std::uint64_t kNearTheEnd = 50;

// A step may outlive errors of these weights, so among them it matters more which came last.
Weight class_of(Weight weight) {
  return weight >= Weight::symptom && weight <= Weight::reason ? Weight::symptom : weight;
}

bool may_be_usual(Weight weight) {
  return weight > Weight::exit_code && weight != Weight::crash && weight < Weight::by_operator;
}

}  // namespace

void Findings::look_at(std::string_view line, bool may_be_stop, UsualLines& usual) {
  const auto& layers = unwrapper_.unwrap(line);
  if (layers.texts.back().empty() && !line.starts_with("##[error]")) return;
  running_.look_at(layers);
  ++lines_;
  for (const auto index : matcher_.candidates(line)) {
    const auto& rule = matcher_.rule(index);
    if (rule.weight == Weight::stopped && !may_be_stop) continue;
    if (!is_in_reach(rule, layers) || !matcher_.matches(index, layers)) continue;
    note(index, layers, usual);
    unexplained_.clear();
    // It is also kept as any other line would be, in case it turns out to be one.
    if (rule.weight != Weight::stopped) return;
  }
  unexplained_ = usual.has(line) ? std::string_view() : line;
}

void Findings::disbelieve_timeouts() {
  std::erase_if(matches_, [&](const auto& entry) {
    const auto& rule = matcher_.rule(entry.first.rule);
    return rule.weight == Weight::stopped && rule.name == kTimeoutRule;
  });
}

void Findings::clear() {
  matches_.clear();
  lead_ins_.clear();
  running_.clear();
  unexplained_.clear();
  are_warnings_errors_ = false;
  has_exited_ = false;
}

bool Findings::is_in_reach(const Rule& rule, const Layers& line) const {
  if (rule.reach == 0) return true;
  const auto lead_in = lead_ins_.find(rule.tool());
  return lead_in != lead_ins_.end() && lines_ <= lead_in->second.number + rule.reach &&
         (rule.pick != Rule::Pick::outdented || line.indentation < lead_in->second.indentation);
}

void Findings::note(std::size_t index, const Layers& line, UsualLines& usual) {
  const auto& rule = matcher_.rule(index);
  const auto whole = line.texts.front();
  if (rule.weight == Weight::noise) {
    --lines_;
  } else if (rule.weight == Weight::lead_in) {
    lead_ins_[rule.tool()] = {std::string(whole), lines_, line.indentation};
  } else if (rule.weight == Weight::follow_up) {
    for (auto& [key, matches] : matches_) {
      if (matches.kept.back().number + 1 == lines_) matches.kept.back().place = whole;
    }
  } else {
    const bool is_usual = may_be_usual(rule.weight) && usual.has(whole);
    if (rule.weight == Weight::strictness && !is_usual) are_warnings_errors_ = true;
    if (rule.weight == Weight::exit_code) has_exited_ = true;
    keep({index, is_usual}, line);
  }
}

void Findings::keep(Key key, const Layers& line) {
  const auto& rule = matcher_.rule(key.rule);
  std::string place;
  if (const auto lead_in = lead_ins_.find(rule.tool()); lead_in != lead_ins_.end()) {
    if (lines_ <= lead_in->second.number + kWidestGap)
      place = std::exchange(lead_in->second.line, {});
    if (line.indentation < lead_in->second.indentation) lead_ins_.erase(lead_in);
  }
  auto& [kept, latest] = matches_[key];
  if (rule.pick == Rule::Pick::burst ? lines_ > latest + kWidestGap
                                     : rule.pick != Rule::Pick::first)
    kept.clear();
  latest = lines_;
  if (kept.size() == kMatchesPerRule) return;
  auto captures = matcher_.captures(key.rule);
  if (std::ranges::find(kept, captures, &Match::captures) == kept.end())
    kept.push_back({lines_, std::string(line.texts.front()), std::move(captures), std::move(place),
                    rule.tool() == "exit" ? unexplained_ : ""});
}

Weight Findings::weight_of(Key key, bool has_failed) const {
  auto weight = matcher_.rule(key.rule).weight;
  if (weight == Weight::warning && are_warnings_errors_) weight = Weight::verdict;
  // The process went on after such an error, which is thus not the step's last word.
  const bool is_logged = matcher_.rule(key.rule).name == kLoggedErrorRule;
  if (is_logged && has_exited_) weight = Weight::symptom;
  // A test that passed only on its second try may have failed both this time.
  if (key.is_usual)
    return weight >= Weight::verdict || (is_logged && !has_exited_) ? Weight::complaint
                                                                    : Weight::noise;
  const auto age = lines_ - matches_.at(key).latest;
  if (weight == Weight::hint || weight == Weight::warning)
    return has_failed && age <= kLastWords ? weight : Weight::noise;
  if (weight == Weight::complaint) return has_failed && age <= kNearTheEnd ? weight : Weight::noise;
  return weight;
}

// In the highest class it goes back from the last match, for as long as no wide gap lies between.
// Of those it takes the weightiest, and then the first: what follows an error mostly repeats it.
std::optional<Findings::Key> Findings::choose(bool has_failed) const {
  struct Contender {
    Key key;
    Weight weight;
    std::uint64_t picked;
    std::uint64_t latest;
  };
  std::vector<Contender> all;
  for (const auto& [key, matches] : matches_) {
    if (const auto weight = weight_of(key, has_failed); weight >= Weight::exit_code)
      all.push_back({key, weight, matches.kept.front().number, matches.latest});
  }
  if (all.empty()) return std::nullopt;
  std::ranges::sort(all, std::greater(), [](const Contender& one) {
    return std::tuple(class_of(one.weight), !one.key.is_usual, one.latest);
  });
  auto best = all.front();
  auto start = best.picked;
  // Of the operator's rules and of stops, the later wins.
  for (const auto& other : all) {
    if (best.weight >= Weight::by_operator || class_of(other.weight) != class_of(best.weight) ||
        other.key.is_usual != best.key.is_usual)
      break;
    if (other.latest + kWidestGap < start) break;
    start = std::min(start, other.picked);
    if (other.weight > best.weight || (other.weight == best.weight && other.picked < best.picked))
      best = other;
  }
  return best.key;
}

Strings Findings::context_of(Key key) const {
  const auto& chosen = matches_.at(key).kept.front();
  std::map<std::uint64_t, std::string> lines;
  for (const auto& [other, matches] : matches_) {
    const auto& rule = matcher_.rule(other.rule);
    if (other.is_usual || rule.tool() != matcher_.rule(key.rule).tool() ||
        rule.weight == Weight::exit_code || rule.weight == Weight::wrapper)
      continue;
    for (const auto& match : matches.kept) {
      if (match.number != chosen.number) lines.emplace(match.number, match.line);
    }
  }
  Strings context;
  if (!chosen.place.empty()) context.push_back(chosen.place);
  for (auto& [number, line] : lines) {
    if (context.size() < kMostRelatedLines) context.push_back(std::move(line));
  }
  return context;
}

void Findings::name_running_test(Verdict& found) const {
  const auto& start = running_.start();
  auto& digest = found.digest;
  const bool is_signal = found.weight == Weight::crash || digest.rule == kSignalRule;
  if (!start || !(is_signal || found.weight == Weight::stopped ||
                  found.weight == Weight::root_cause || digest.rule.starts_with("crash:")))
    return;
  found.running_test = start->name;
  if (start->line == digest.failure_lines.front()) return;
  auto related = start->line;
  if (is_signal) {  // Its line says nothing of where to look.
    std::swap(related, digest.failure_lines.front());
    digest.rule = "crash:test";
    digest.failure_captures = {start->name};
  }
  digest.failure_context.insert(digest.failure_context.begin(), std::move(related));
}

std::optional<Findings::Verdict> Findings::verdict(bool has_failed) const {
  const auto key = choose(has_failed);
  if (!key) return std::nullopt;
  const auto& rule = matcher_.rule(key->rule);
  const auto& match = matches_.at(*key).kept.front();
  Verdict found{weight_of(*key, has_failed),
                {.rule = rule.name,
                 .failure_lines = {match.line},
                 .failure_captures = match.captures,
                 .failure_context = context_of(*key),
                 .explanation = rule.explanation}};
  if (auto& digest = found.digest; !match.last_words.empty()) {
    digest.failure_context = std::exchange(digest.failure_lines, {match.last_words});
    digest.explanation = "No line names a cause. This is the last before the failure.";
  }
  name_running_test(found);
  return found;
}

}  // namespace stoker::diagnosis
