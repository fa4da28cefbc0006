#pragma once

#include <string>

namespace stoker::diagnosis {

// The runner's own word that it has stopped a step, or a part of a composite action.
struct Stop {
  std::string message;      // Of the error that it logged.
  bool is_excused = false;  // By continue-on-error, so it is not why anything failed.
  bool is_in_log = true;    // As an error.
};

}  // namespace stoker::diagnosis
