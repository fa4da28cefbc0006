#include "agent/workflow/choice.hpp"

#include <algorithm>
#include <set>

#include "agent/workflow/matrix.hpp"
#include "agent/workflow/workflow.hpp"

namespace stoker::workflow {
namespace {

bool is_or_lies_in(std::string_view inner, std::string_view outer, std::string_view separator) {
  return inner.starts_with(outer) &&
         (inner.size() == outer.size() || inner.substr(outer.size()).starts_with(separator));
}

bool is_shown_as(const RowFacts& row, std::string_view term) {
  if (row.values.members().empty()) return false;
  const auto is_its_value = [&](const auto& member) { return label_of(member.second) == term; };
  return term == row.label || term == concat("(", row.label, ")") ||
         is_or_lies_in(term, row.name, " / ") || row.name.ends_with(concat(" / ", term)) ||
         std::ranges::any_of(row.values.members(), is_its_value);
}

bool has_value(const RowFacts& row, const Halves& pair) {
  const auto* value = value_at(row.values, pair.before);
  return value != nullptr &&
         (value->is_primitive() ? value->to_string() : label_of(*value)) == pair.after;
}

// Terms of one group are alternatives. Nothing if the term says nothing of this matrix.
std::optional<std::string> group_of(const Rows& rows, std::string_view term) {
  const auto pair = split_once(term, "=");
  for (const auto& row : rows) {
    if (pair && value_at(row.values, pair->before) != nullptr) return to_lower(pair->before);
  }
  for (const auto& row : rows) {
    if (is_shown_as(row, term)) return "";
  }
  return std::nullopt;
}

}  // namespace

// One row is not enough: --failed chooses so, also jobs that never began.
bool Choice::names(std::string_view id) const {
  return std::ranges::any_of(jobs, [&](const ChosenJob& job) {
    return job.name.empty() && is_or_lies_in(id, job.id, "/");
  });
}

std::map<std::string, ChosenJobs> jobs_taken(const Workflow& workflow, std::string_view id_prefix,
                                             const ChosenJobs& chosen) {
  std::map<std::string, ChosenJobs> taken;
  std::set<std::string> needed;
  for (auto job = workflow.jobs.rbegin(); job != workflow.jobs.rend(); ++job) {
    const auto id = concat(id_prefix, job->id);
    bool is_whole = chosen.empty() || needed.contains(job->id);
    ChosenJobs parts;
    for (const auto& part : chosen) {
      if (is_or_lies_in(part.id, id, "/")) parts.push_back(part);
      is_whole = is_whole || (part.id == id && part.name.empty());
    }
    if (!is_whole && parts.empty()) continue;
    taken[job->id] = is_whole ? ChosenJobs() : std::move(parts);
    needed.insert(job->needs.begin(), job->needs.end());
  }
  return taken;
}

const Value* value_at(const Value& values, std::string_view key) {
  if (const auto* member = values.members().find(key)) return member;
  if (const auto index = parse_integer(key); index && *index >= 0) {
    const auto place = static_cast<std::size_t>(*index);
    return place < values.items().size() ? &values.items()[place] : nullptr;
  }
  const auto path = split_once(key, ".");
  const auto* outer = path ? value_at(values, path->before) : nullptr;
  return outer != nullptr ? value_at(*outer, path->after) : nullptr;
}

bool row_matches(const RowFacts& row, std::string_view term) {
  const auto pair = split_once(term, "=");
  return (pair && has_value(row, *pair)) || is_shown_as(row, term);
}

std::optional<std::vector<bool>> rows_matching(const Rows& rows, const Strings& terms) {
  std::map<std::string, Strings> groups;
  for (const auto& term : terms) {
    if (const auto group = group_of(rows, term)) groups[*group].push_back(term);
  }
  if (groups.empty()) return std::nullopt;
  std::vector<bool> matching;
  for (const auto& row : rows) {
    const auto fits = [&](const std::string& term) { return row_matches(row, term); };
    matching.push_back(std::ranges::all_of(
        groups, [&](const auto& group) { return std::ranges::any_of(group.second, fits); }));
  }
  return matching;
}

std::vector<std::optional<ChosenJobs>> rows_taken(const Rows& rows, std::string_view id,
                                                  const ChosenJobs& chosen, const Strings& terms) {
  const auto matching = rows_matching(rows, terms);
  std::vector<std::optional<ChosenJobs>> taken(rows.size());
  std::vector<bool> is_whole(rows.size());
  for (const auto& part : chosen.empty() ? ChosenJobs{{std::string(id), ""}} : chosen) {
    const auto is_named = [&](const RowFacts& row) {
      return !part.name.empty() && is_or_lies_in(part.name, row.name, " / ");
    };
    const bool names_a_row = std::ranges::any_of(rows, is_named);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (names_a_row ? !is_named(rows[i]) : matching && !(*matching)[i]) continue;
      auto& inside = taken[i];
      if (!inside) inside.emplace();
      inside->push_back(part);
      if (part.id == id) is_whole[i] = true;
    }
  }
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (is_whole[i]) taken[i].emplace();
  }
  return taken;
}

}  // namespace stoker::workflow
