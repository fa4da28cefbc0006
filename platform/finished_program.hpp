#pragma once

#include "common/ordered_map.hpp"
#include "common/time.hpp"
#include "platform/path.hpp"

namespace stoker::platform {

struct FinishedProgram {
  int exit_code = 0;
  std::string output;
  std::string errors;

  // Its own last words, for a message.
  [[nodiscard]] std::string complaint() const;
};

// Blocks, so it is for commands that do one thing at a time. `name` is looked for on the PATH of
// `environment`. A limit of zero is none. An error means that there is no exit code.
Result<FinishedProgram> run_to_end(std::string_view name, Strings arguments,
                                   const StringMap& environment, Duration limit);

}  // namespace stoker::platform
