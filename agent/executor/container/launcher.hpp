#pragma once

#include <set>

#include "agent/executor/container/engine/images.hpp"
#include "agent/executor/container/mounts.hpp"
#include "agent/executor/container/network.hpp"

namespace stoker::executor::containers {

// Makes one job's containers in an engine.
class Launcher {
 public:
  Launcher(Engine found, const JobResources& resources, const WorkOrder& order,
           const Environment& runners, Value github)
      : engine(std::move(found)),
        images(engine, resources, order.settings.containers, std::move(github)),
        network(engine.loop(), order.job.action_variables, runners),
        settings_(order.settings.containers),
        resources_(resources) {}

  const Engine engine;
  Images images;
  Network network;

  // Gives its id. `spec.image` must be there. One that runs steps has `mounts`; a service has none.
  Task<Result<std::string>> create(Spec spec, const Mounts& mounts, Log& log);
  // The same, but it pulls the image first and then starts the container.
  Task<Result<std::string>> launch(Spec spec, const Mounts& mounts, Log& log, StopToken& stop);

  // Options for the engine that pass on `variables`. `file` must stay until it has read them.
  struct Handover {
    Strings options;
    Environment for_client;
    Path file;
  };
  [[nodiscard]] Result<Handover> hand_over(const StringMap& variables) const;

 private:
  Task<Result<std::string>> option_for(const Volume& volume);

  const ContainerSettings& settings_;
  const JobResources& resources_;
  std::set<std::string> volumes_;
};

// Whether a container's user may be neither root nor the runner's account.
inline bool has_own_user(const Value& container) {
  return container["Config"]["User"].truthy();
}

}  // namespace stoker::executor::containers
