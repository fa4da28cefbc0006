#pragma once

#include "agent/worker/containers/images.hpp"
#include "agent/worker/containers/mounts.hpp"
#include "agent/worker/containers/network.hpp"
#include "agent/worker/step/step_process.hpp"

namespace stoker::worker::containers {

// Makes one job's containers in an engine.
class Launcher {
 public:
  Launcher(RunningJob& job, Engine found, const JobResources& resources)
      : engine(std::move(found)),
        images(engine, resources),
        network(job),
        job_(job),
        resources_(resources) {}

  const Engine engine;
  Images images;
  Network network;

  // Gives its id. `spec.image` must be there. One that runs steps has `mounts`; a service has none.
  Task<Result<std::string>> create(RunningStep& step, Spec spec, const Mounts& mounts);

  // Options for the engine that pass on `variables`. `file` must stay until it has read them.
  struct Handover {
    Strings options;
    StringMap for_client;
    Path file;
  };
  [[nodiscard]] Result<Handover> hand_over(const StringMap& variables) const;

 private:
  Task<Result<std::string>> option_for(const Volume& volume);

  RunningJob& job_;
  const JobResources& resources_;
  std::set<std::string> volumes_;
};

// Whether a container's user may be neither root nor the runner's account.
inline bool has_own_user(const Value& container) {
  return container["Config"]["User"].truthy();
}

}  // namespace stoker::worker::containers
