#pragma once

#include <sys/types.h>

#include "platform/linux/descriptor.hpp"
#include "platform/machine.hpp"

namespace stoker::platform {

// The life of the process between the outside and `first`, the machine's first process, if there
// is one. It sends that one's exit code over `line`. When the line closes, it ends the machine and
// removes its files, for which nobody waits.
[[noreturn]] void keep_machine(const MachinePlan& plan, pid_t first, int line);

}  // namespace stoker::platform
