#pragma once

#include "agent/worker/containers/launcher.hpp"
#include "agent/worker/site.hpp"

namespace stoker::worker::containers {

struct JobContainer {
  Value facts;  // The engine's account of it.
  Mounts mounts;
  bool has_own_network = false;
  std::string default_shell;
};

std::shared_ptr<Site> container_site(Launcher& launcher, JobContainer container);

// Changes the values that name this machine's folders.
StringMap translate(const StringMap& variables, const PathMap& paths);

}  // namespace stoker::worker::containers
