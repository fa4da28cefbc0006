#pragma once

#include <optional>

#include "agent/job/action_reference.hpp"

// What a user calls a step or an action.
namespace stoker {

// With its expressions as they are written.
std::string display_name(const Step& step);
std::string first_line_of(std::string_view text);

// "*" stands for any text, and case is ignored.
bool matches_pattern(std::string_view pattern, std::string_view text);
// By its id, its name or its action. An action needs no "@ref", and takes in those below its path.
bool names_step(std::string_view pattern, const Step& step);
bool is_skipped(const Overrides& overrides, const Step& step);

struct ActionFolder {
  std::string name;  // Its key in Overrides::action_folders.
  std::string folder;
  std::string path;  // Of the action inside that.
};

// `name` is such a key. If it takes in the action, gives the action's path below it.
std::optional<std::string> path_below(std::string_view name, const ActionReference& action);
// The closest, if there are several. Also for a reusable workflow.
std::optional<ActionFolder> folder_for(const Overrides& overrides, const ActionReference& action);

}  // namespace stoker
