#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/result.hpp"

namespace stoker {

// What a `uses:` points at: an action, or a reusable workflow.
struct ActionReference {
  enum class Kind : std::uint8_t { local, repository, image };

  Kind kind = Kind::local;
  std::string repository;  // "owner/name".
  std::string path;        // Inside the repository or workspace. For an image, its name.
  std::string ref;
};

Result<ActionReference> parse_action_reference(std::string_view uses);

// "owner/name", both parts safe to use as file names.
bool is_repository_name(std::string_view name);

}  // namespace stoker
