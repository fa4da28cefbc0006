#pragma once

#include "agent/fetch/tools/python.hpp"

namespace stoker::fetch {

// Makes `python`, which shows or copies the folder `source`, refer to itself: in its links, its
// scripts and what it tells builds. Adds the names for the interpreter that the real action leaves.
// Only what differs is written, and the packages are not looked at.
Result<> relocate_python(const Python& python, const Path& source);

// The text of a script, or the bytes of one of pip's launchers for Windows, so that it starts the
// Python of the same name in `folder`. Any other file stays as it is.
std::string with_python_in(std::string_view script, const Path& folder);

}  // namespace stoker::fetch
