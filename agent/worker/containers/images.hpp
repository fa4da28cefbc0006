#pragma once

#include "agent/worker/containers/job_resources.hpp"
#include "agent/worker/containers/spec.hpp"

namespace stoker::worker::containers {

// Brings images to the engine, each once a job. Both give the name to make a container from.
class Images {
 public:
  Images(const Engine& engine, const JobResources& resources)
      : engine_(engine), resources_(resources) {}

  // As the setting container_pull says.
  Task<Result<std::string>> pull(RunningStep& step, const Spec& spec);
  // With the file's folder for a context. The stages of one step share the result.
  Task<Result<std::string>> build(RunningStep& step, Path dockerfile);

 private:
  Task<Result<StringMap>> log_in(const Path& folder, const std::string& image, const Login& login);
  Task<Result<>> download(RunningStep& step, const Spec& spec, const std::string& name);

  const Engine& engine_;
  const JobResources& resources_;
  StringMap known_{KeyCase::exact};
};

}  // namespace stoker::worker::containers
