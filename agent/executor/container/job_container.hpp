#pragma once

#include "agent/executor/container/launcher.hpp"
#include "agent/executor/executor.hpp"

namespace stoker::executor::containers {

// The container that a job's `container` describes, in which its commands run.
class JobContainer {
 public:
  JobContainer(Launcher& launcher, const WorkOrder& order, const Places& places)
      : launcher_(launcher), order_(order), places_(places) {}

  // The rest is of use only once this has succeeded.
  Task<Result<>> start(Spec spec, const Environment& runners, Log& log, StopToken& stop);

  [[nodiscard]] const std::string& id() const { return id_; }
  // These are as the Executor's.
  [[nodiscard]] const Surroundings& surroundings() const { return surroundings_; }
  Task<Result<Path>> find_node(int major, const NodeSource& source);
  Task<Result<Exit>> exec(const platform::Command& command,
                          const platform::OutputHandler& on_output, Log& log, StopToken& stop);

 private:
  Task<std::string> default_shell();
  Task<Result<std::string>> version_of(const std::string& node);

  Launcher& launcher_;
  const WorkOrder& order_;
  const Places& places_;
  std::string id_;
  Surroundings surroundings_;
  bool has_own_user_ = false;
  bool has_own_network_ = false;
  int running_ = 0;
};

}  // namespace stoker::executor::containers
