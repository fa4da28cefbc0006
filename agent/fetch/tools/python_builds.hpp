#pragma once

#include "agent/fetch/tools/python.hpp"

// Fetches a Python that this machine lacks.
namespace stoker::fetch {

// From GitHub if it has a build for this system, and else from conda-forge.
Task<Result<>> install_python(const Context& context, const PythonRequest& request,
                              const Path& prefix);
// What install_python() has left in `prefix`, or in the original of that copy.
Result<Python> installed_python(const Path& prefix);

// As the tool cache and GitHub's list name it: "x64", "x64-freethreaded".
std::string architecture_for(const PythonRequest& request);
// pip, pip3 and pip3.N, each of which runs the Python beside it.
Result<> write_pip_launchers(const Python& python);

}  // namespace stoker::fetch
