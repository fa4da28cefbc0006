#pragma once

#include <system_error>

#include "platform/process.hpp"

namespace stoker::platform {

// In the official runner's words.
inline Error start_error(const Command& command, const std::error_code& cause) {
  return machine_error(concat("An error occurred trying to start process '",
                              command.program.string(), "' with working directory '",
                              command.directory.string(), "'. ", cause.message()));
}

}  // namespace stoker::platform
