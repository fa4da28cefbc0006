#pragma once

#include <string>
#include <vector>

#include "common/text/text.hpp"
#include "platform/path.hpp"

namespace stoker::platform {

struct Gpu {
  std::string number;  // As nvidia-smi or ROCm counts.
  std::string uuid;    // NVIDIA's, if its driver tells.
  Strings devices;     // The files in /dev that are its alone.
};

// NVIDIA's, or else AMD's, from what their drivers show in /proc, /sys and /dev below `root`. No
// program is started and no GPU is woken. Windows has none of those folders.
std::vector<Gpu> find_gpus(const Path& root = "/");

}  // namespace stoker::platform
