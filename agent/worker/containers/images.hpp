#pragma once

#include "agent/worker/containers/footprint.hpp"
#include "agent/worker/containers/spec.hpp"

namespace stoker::worker::containers {

// Brings images to the engine, each once a job. Both give the name to make a container from.
class Images {
 public:
  Images(const Engine& engine, const Footprint& footprint)
      : engine_(engine), footprint_(footprint) {}

  // As the setting container_pull says.
  Task<Result<std::string>> pull(RunningStep& step, const Spec& spec);
  // With the file's folder for a context. The stages of one step share the result.
  Task<Result<std::string>> build(RunningStep& step, Path dockerfile);

 private:
  Task<Result<StringMap>> log_in(const Path& folder, const std::string& image, const Login& login);
  Task<Result<>> download(RunningStep& step, const Spec& spec, const std::string& name);

  const Engine& engine_;
  const Footprint& footprint_;
  StringMap known_{KeyCase::exact};
};

}  // namespace stoker::worker::containers
