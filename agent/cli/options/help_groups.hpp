#pragma once

#include "agent/cli/command.hpp"

namespace stoker::cli {

// For `run` and `submit`: puts their options into groups, in the order in which help shows them.
// All but the most useful settings are left for --help-all.
std::vector<Option> in_help_groups(std::vector<Option> options);

}  // namespace stoker::cli
