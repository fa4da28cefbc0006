#pragma once

#include "platform/linux/machine/accounts.hpp"
#include "platform/path.hpp"

namespace stoker::platform {

// sudo in a machine could read all of the system's folders. This fills `mask`, an empty folder that
// will lie between `folder` and its layer, so that what is not everybody's or the account's to read
// is not there, and emptied_places() are empty. It also lets the account use sudo.
Result<> mask_private_files(const Path& folder, const Path& mask, const Identity& account);

}  // namespace stoker::platform
