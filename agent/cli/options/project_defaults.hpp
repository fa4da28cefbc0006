#pragma once

#include "agent/cli/command.hpp"

namespace stoker::cli {

// The options that a project's .stoker.yml gives, by flag. The file comes with the code, so it may
// say only what a workflow could say itself: nothing that names a file, a secret, a server or a
// setting. An error has a position.
Result<OrderedMap<Strings>> parse_project_defaults(std::string_view text);

std::vector<Option> defaults_options();
// With what the project's file and --var-file add.
Result<Arguments> with_defaults(Arguments arguments);

}  // namespace stoker::cli
