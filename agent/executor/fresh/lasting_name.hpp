#pragma once

#include <string>

namespace stoker::executor::fresh {

// A folder's name for `text`: readable by `label`, short, and not to be had from another text.
std::string lasting_name(std::string label, const std::string& text);

}  // namespace stoker::executor::fresh
