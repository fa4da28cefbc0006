#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "agent/job/job.hpp"
#include "common/result.hpp"

namespace stoker {

// What a `uses:` points at: an action, or a reusable workflow.
struct ActionReference {
  enum class Kind : std::uint8_t { local, repository, image };

  Kind kind = Kind::local;
  std::string repository;  // "owner/name".
  std::string path;        // Inside the repository or workspace. For an image, its name.
  std::string ref;
  std::string server;  // If `uses` is a whole URL, as Gitea allows: "https://host".

  // "owner/name@ref"
  [[nodiscard]] std::string version() const;
  // Of a repository's action, as `uses` would name it.
  [[nodiscard]] std::string text() const;
};

// "$/path" is read as "./path", unless resolve_own_repository() has replaced it.
Result<ActionReference> parse_action_reference(std::string_view uses);

// "owner/name", both parts safe to use as file names.
bool is_repository_name(std::string_view name);

// "$/path" names an action in the repository of the workflow or action that holds the step.
void resolve_own_repository(std::vector<Step>& steps, const ActionReference& enclosing);

}  // namespace stoker
