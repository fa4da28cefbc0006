#pragma once

#include "agent/cli/command.hpp"

namespace stoker::cli {

// Runs the command that `words` name, or prints help. `words` lacks the program's own name.
Result<int> dispatch(const std::vector<Command>& commands, const Strings& words);

}  // namespace stoker::cli
