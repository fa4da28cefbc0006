#pragma once

#include "agent/executor/container/launcher.hpp"
#include "agent/executor/executor.hpp"

namespace stoker::executor::containers {

// Containers that run one command each, as Docker actions do.
class ActionContainers {
 public:
  ActionContainers(Launcher& launcher, const WorkerSettings& settings, const Places& places)
      : launcher_(launcher), settings_(settings), places_(places) {}

  Task<Result<Image>> provide(const ImageSource& source, Log& log, StopToken& stop);
  Task<Result<Exit>> run(const Image& image, const ImageCommand& command,
                         const platform::OutputHandler& on_output, Log& log, StopToken& stop);

 private:
  Task<Result<std::string>> pull_or_build(const ImageSource& source, Log& log, StopToken& stop);
  Task<Result<Exit>> attach(const std::string& id, const platform::OutputHandler& on_output,
                            StopToken& stop);

  Launcher& launcher_;
  const WorkerSettings& settings_;
  const Places& places_;
};

}  // namespace stoker::executor::containers
