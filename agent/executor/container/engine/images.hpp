#pragma once

#include "agent/executor/container/engine/job_resources.hpp"
#include "agent/executor/container/engine/spec.hpp"

namespace stoker::executor::containers {

// Brings images to the engine, each once a job. Both give the name to make a container from.
class Images {
 public:
  Images(const Engine& engine, const JobResources& resources, const ContainerSettings& settings,
         Value github)
      : engine_(engine), resources_(resources), settings_(settings), github_(std::move(github)) {}

  // As the setting container_pull says.
  Task<Result<std::string>> pull(const Spec& spec, Log& log, StopToken& stop);
  // With the file's folder for a context. Each `user` gets one build.
  Task<Result<std::string>> build(Path dockerfile, std::string user, Log& log, StopToken& stop);

 private:
  Task<Result<Environment>> log_in(const Path& folder, const std::string& image,
                                   const Login& login);
  Task<Result<>> download(const Spec& spec, const std::string& name, Log& log, StopToken& stop);

  const Engine& engine_;
  const JobResources& resources_;
  const ContainerSettings& settings_;
  Value github_;
  StringMap known_{KeyCase::exact};
};

}  // namespace stoker::executor::containers
