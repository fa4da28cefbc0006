#pragma once

#include "agent/source/program_runner.hpp"
#include "agent/source/version_spec.hpp"

namespace stoker::source {

struct PythonRequest {
  VersionSpec spec;
  Path tool_cache;
  std::string architecture;  // As in the tool cache: "x64", "arm64".
  Path scratch;              // A new folder that goes with the job.
};

struct Python {
  Version version;
  Path prefix;
  // GitHub's builds find their own shared library only through LD_LIBRARY_PATH.
  bool needs_library_path = false;

  [[nodiscard]] Path scripts() const;
  [[nodiscard]] Path interpreter() const;
};

// Takes the first there is of: the newest match in the tool cache, a virtual environment over a
// matching Python on PATH, and a build from conda-forge, which then joins the tool cache.
Task<Result<Python>> provide_python(ProgramRunner& runner, const PythonRequest& request);

}  // namespace stoker::source
