#pragma once

#include "agent/executor/fresh/layout.hpp"

namespace stoker::executor::fresh {

// Returns with the reason once the layer is past `layer_size`, or has brought the disk down to its
// floor. After a stop it returns nothing. No quota is to be had without a file system of its own.
Task<std::string> watch_layer(const Layout& layout, const WorkerSettings& settings,
                              StopToken& stop);

}  // namespace stoker::executor::fresh
