#pragma once

#include <string_view>

namespace stoker::cli {

// What workflows could notice of the project. Each costs time, so none is made unasked. It goes by
// their text, and errs on the side of more.
struct Needs {
  bool event = false;  // The commit with the uncommitted changes, and what git says of its push.
  bool changed_files = false;
  bool history = false;   // An action may check the project out.
  bool checkout = false;  // One does.
  bool submodules = false;
  bool lfs = false;

  void add(std::string_view workflow_text);
};

}  // namespace stoker::cli
