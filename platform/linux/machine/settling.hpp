#pragma once

#include "platform/machine.hpp"

namespace stoker::platform {

// For the keeper. Has the disk take what the machine wrote in the
// plan's lasting folders, and then marks each as clean, unless a later machine has taken it over.
void settle_lasting_folders(const MachinePlan& plan);

}  // namespace stoker::platform
