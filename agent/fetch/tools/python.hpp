#pragma once

#include "agent/fetch/context.hpp"
#include "agent/fetch/tools/version_range.hpp"

namespace stoker::fetch {

struct PythonRequest {
  std::string text;  // As the workflow wrote it.
  VersionRange range;
  bool is_free_threaded = false;
  bool wants_latest = false;

  // A range, or a version with a "t" for a free-threaded build.
  static std::optional<PythonRequest> parse(const std::string& version, bool allows_prereleases,
                                            bool free_threaded);
  // As the tool cache and GitHub's list name it: "x64", "x64-freethreaded".
  [[nodiscard]] std::string architecture() const;
};

// A whole installation, laid out as GitHub's builds are.
struct Python {
  Release version;
  Path prefix;

  [[nodiscard]] Path scripts() const;
  [[nodiscard]] Path interpreter() const;
};

// One that is the job's own: what it installs there is gone for the next. It is made from the first
// there is of: the newest match in `tool_cache`, a match on PATH that has pip and its headers, one
// of GitHub's builds, conda-forge's build, and a match on PATH that has pip.
Task<Result<Python>> provide_python(const Context& context, const PythonRequest& request,
                                    const Path& tool_cache);

}  // namespace stoker::fetch
