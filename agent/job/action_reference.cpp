#include "agent/job/action_reference.hpp"

#include <algorithm>

#include "common/text/text.hpp"

namespace stoker {
namespace {

constexpr std::string_view kOwnRepositoryPrefix = "$/";

}  // namespace

bool is_repository_name(std::string_view name) {
  const auto allowed = [](char c) {
    return is_letter(c) || is_digit(c) || c == '-' || c == '_' || c == '.';
  };
  const auto parts = split(name, '/');
  return parts.size() == 2 && std::ranges::all_of(parts, [&](std::string_view part) {
           return !part.empty() && part != "." && part != ".." &&
                  std::ranges::all_of(part, allowed);
         });
}

std::string ActionReference::version() const {
  return concat(repository, "@", ref);
}

std::string ActionReference::text() const {
  return concat(server, server.empty() ? "" : "/", repository, path.empty() ? "" : "/", path, "@",
                ref);
}

Result<ActionReference> parse_action_reference(std::string_view uses) {
  using Kind = ActionReference::Kind;
  constexpr std::string_view kImagePrefix = "docker://";
  if (uses.starts_with("./") || uses.starts_with(".\\")) {
    return ActionReference{.kind = Kind::local, .path = std::string(uses)};
  }
  if (uses.starts_with(kOwnRepositoryPrefix) && uses != kOwnRepositoryPrefix &&
      !contains(uses, "@")) {
    return ActionReference{.kind = Kind::local, .path = concat(".", uses.substr(1))};
  }
  if (uses.starts_with(kImagePrefix) && uses != kImagePrefix) {
    return ActionReference{.kind = Kind::image,
                           .path = std::string(uses.substr(kImagePrefix.size()))};
  }
  if (const auto halves = split_once(uses, "@"); halves && !halves->after.empty()) {
    auto name = halves->before;
    std::string_view server;
    if (name.starts_with("https://") || name.starts_with("http://")) {
      server = name.substr(0, name.find('/', name.find("//") + 2));
      name.remove_prefix(std::min(name.size(), server.size() + 1));
    }
    const auto repository = name.substr(0, name.find('/', name.find('/') + 1));
    if (is_repository_name(repository)) {
      return ActionReference{
          .kind = Kind::repository,
          .repository = std::string(repository),
          .path = std::string(name.substr(std::min(name.size(), repository.size() + 1))),
          .ref = std::string(halves->after),
          .server = std::string(server)};
    }
  }
  return input_error(concat('"', uses, "\" is not something that \"uses\" can name"),
                     "Write owner/repository@ref, owner/repository/path@ref or ./path.");
}

void resolve_own_repository(std::vector<Step>& steps, const ActionReference& enclosing) {
  for (auto& step : steps) {
    if (!step.uses.starts_with(kOwnRepositoryPrefix)) continue;
    auto sibling = enclosing;
    sibling.path = step.uses.substr(kOwnRepositoryPrefix.size());
    step.uses = sibling.text();
  }
}

}  // namespace stoker
