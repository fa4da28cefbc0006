#include "agent/job/step_names.hpp"

#include <algorithm>

namespace stoker {
namespace {

Halves name_and_ref(std::string_view uses) {
  auto halves = split_once(uses, "@").value_or(Halves{uses, ""});
  if (halves.before.starts_with("./") && halves.before != "./") halves.before.remove_prefix(2);
  if (halves.before.ends_with('/')) halves.before.remove_suffix(1);
  return halves;
}

bool names_action(std::string_view pattern, std::string_view uses) {
  const auto wanted = name_and_ref(pattern);
  const auto used = name_and_ref(uses);
  if (!wanted.after.empty() && !matches_pattern(wanted.after, used.after)) return false;
  // A plain word is more likely a step's id than an owner.
  return matches_pattern(wanted.before, used.before) ||
         (contains(wanted.before, "/") &&
          matches_pattern(concat(wanted.before, "/*"), used.before));
}

}  // namespace

std::string display_name(const Step& step) {
  if (step.name) return first_line_of(step.name.display());
  return concat("Run ", step.script ? first_line_of(step.script.display()) : step.uses);
}

std::string first_line_of(std::string_view text) {
  text = trim_start(text);
  return std::string(take_line(text));
}

bool matches_pattern(std::string_view pattern, std::string_view text) {
  const auto lower_pattern = to_lower(pattern);
  const auto lower_text = to_lower(text);
  const auto parts = split(lower_pattern, '*');
  if (parts.size() <= 1) return lower_pattern == lower_text;
  std::string_view rest = lower_text;
  if (!rest.starts_with(parts.front())) return false;
  rest.remove_prefix(parts.front().size());
  for (std::size_t i = 1; i + 1 < parts.size(); ++i) {
    const auto at = rest.find(parts[i]);
    if (at == std::string_view::npos) return false;
    rest.remove_prefix(at + parts[i].size());
  }
  return rest.ends_with(parts.back());
}

bool names_step(std::string_view pattern, const Step& step) {
  if (!step.script && step.uses.empty()) return false;  // The runner's own, or one that waits.
  return (step.has_own_id() && matches_pattern(pattern, step.id)) ||
         matches_pattern(pattern, display_name(step)) ||
         (!step.uses.empty() && names_action(pattern, step.uses));
}

bool is_skipped(const Overrides& overrides, const Step& step) {
  return std::ranges::any_of(overrides.skipped_steps,
                             [&](const std::string& pattern) { return names_step(pattern, step); });
}

std::optional<std::string> path_below(std::string_view name, const ActionReference& action) {
  if (action.kind != ActionReference::Kind::repository) return std::nullopt;
  const auto [wanted, ref] = name_and_ref(name);
  if (!ref.empty() && ref != action.ref) return std::nullopt;
  const auto server = contains(wanted, "://") ? action.server + "/" : "";
  const auto whole = concat(server, action.repository, "/", action.path, "/");
  if (!to_lower(whole).starts_with(to_lower(wanted) + "/")) return std::nullopt;
  auto path = whole.substr(wanted.size() + 1);
  while (path.ends_with('/')) path.pop_back();
  return path;
}

std::optional<ActionFolder> folder_for(const Overrides& overrides, const ActionReference& action) {
  std::optional<ActionFolder> closest;
  for (const auto& [name, folder] : overrides.action_folders) {
    auto path = path_below(name, action);
    if (!path || (closest && path->size() > closest->path.size())) continue;
    if (!closest || path->size() < closest->path.size() || contains(name, "@"))
      closest = {name, folder, std::move(*path)};
  }
  return closest;
}

}  // namespace stoker
