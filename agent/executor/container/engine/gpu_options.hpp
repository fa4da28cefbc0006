#pragma once

#include "common/text/text.hpp"

namespace stoker::executor::containers {

// A container that asks for GPUs gets the job's own, whichever it names. With no `gpus`, the runner
// shares none out, and the options stay as they are.
Strings with_own_gpus(Strings options, const Strings& gpus, bool is_podman);

}  // namespace stoker::executor::containers
