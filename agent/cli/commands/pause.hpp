#pragma once

#include "agent/cli/command.hpp"

namespace stoker::cli {

Command pause_command();
Command resume_command();

}  // namespace stoker::cli
