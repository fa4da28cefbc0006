#pragma once

#include "agent/worker/containers/launcher.hpp"
#include "agent/worker/site.hpp"

namespace stoker::worker::containers {

// Runs steps in a job container. `facts` is the engine's account of it.
std::shared_ptr<Site> container_site(Launcher& launcher, const Value& facts, Mounts mounts,
                                     bool has_own_network);

// Changes the values that name this machine's folders.
StringMap translate(const StringMap& variables, const PathMap& paths);

}  // namespace stoker::worker::containers
