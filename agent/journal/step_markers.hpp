#pragma once

#include <string>
#include <string_view>

namespace stoker::journal {

// GitHub's page takes "##[start-action" and "##[end-action" for the bounds of a composite action's
// steps, so a step's output gets a backslash in them. Gives `text` itself, or a view of `buffer`.
std::string_view without_step_markers(std::string_view text, std::string& buffer);

}  // namespace stoker::journal
