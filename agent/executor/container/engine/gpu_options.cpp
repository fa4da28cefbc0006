#include "agent/executor/container/engine/gpu_options.hpp"

namespace stoker::executor::containers {

Strings with_own_gpus(Strings options, const Strings& gpus, bool is_podman) {
  const auto asks = [](const std::string& option) { return option.starts_with("--gpus="); };
  if (gpus.empty() || std::erase_if(options, asks) == 0) return options;
  if (is_podman) {
    // Before version 5 it ignores --gpus, and since then that stands for this.
    for (const auto& gpu : gpus) options.push_back("--device=nvidia.com/gpu=" + gpu);
  } else {
    // Docker reads the value as a row of CSV.
    options.push_back(concat("--gpus=\"device=", join(gpus, ","), '"'));
  }
  return options;
}

}  // namespace stoker::executor::containers
