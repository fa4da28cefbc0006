#pragma once

#include "platform/path.hpp"

namespace stoker::platform {

// For an entry of the folder for temporary files, where any account may have put one of any name.
// A link is never the account's own.
bool is_own_temporary_folder(const Path& path);

}  // namespace stoker::platform
