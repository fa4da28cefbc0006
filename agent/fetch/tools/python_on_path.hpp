#pragma once

#include "agent/fetch/tools/python.hpp"

namespace stoker::fetch {

struct PythonOnPath {
  Path program;      // As it was found, which may be a shim.
  Path interpreter;  // What that starts.
  Release version;
  bool has_headers = false;
};

struct PythonsOnPath {
  // The first match that has pip and its headers, or else the first that has pip.
  std::optional<PythonOnPath> best;
  Strings seen;  // Each that was tried, for a message.
};

// Only the runner's PATH counts: the job's may lead to a Python that an earlier step has set up.
// A shim takes a tenth of a second to answer, so the answers are kept for an hour, or until one of
// the programs changes.
Task<Result<PythonsOnPath>> find_python_on_path(const Context& context,
                                                const PythonRequest& request);
// For answers that have not served. Whoever mends the machine should not wait for that hour.
void forget_pythons_on_path(const Context& context, const PythonRequest& request);

}  // namespace stoker::fetch
