#pragma once

#include <string>

#include "platform/path.hpp"

// For telling what a power cut may have damaged, without syncing it as it is written.
namespace stoker::platform {

// Another each time the system starts. Empty if the system does not say.
std::string boot_id();

// For a file that was written a minute ago or more, and so costs little: has the system hand what
// is left of it to the disk. It is safe after the next sync of a changed file there. Windows is
// not asked, since it does so within seconds.
bool finish_write_back(const Path& file);

}  // namespace stoker::platform
