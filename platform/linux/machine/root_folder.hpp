#pragma once

#include "platform/linux/machine/accounts.hpp"
#include "platform/linux/machine/private_files.hpp"
#include "platform/machine.hpp"

namespace stoker::platform {

// Builds the machine's tree in a new mount namespace, and makes it this process's root. The process
// is the first of a new pid namespace. `user_namespace` and `mask` are the full level's, and else
// closed.
Result<> enter_root_folder(const MachinePlan& plan, const Identity& account,
                           const Descriptor& user_namespace, const RootMask& mask);

}  // namespace stoker::platform
