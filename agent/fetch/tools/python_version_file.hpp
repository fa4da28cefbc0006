#pragma once

#include "common/result.hpp"
#include "common/text/text.hpp"

namespace stoker::fetch {

// The versions that a file asks for. Its name decides how it is read: pyproject.toml, Pipfile,
// .tool-versions, or else one version a line, as in .python-version.
Result<Strings> python_versions_in(std::string_view text, std::string_view file_name);

}  // namespace stoker::fetch
