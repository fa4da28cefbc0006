#pragma once

#include "agent/worker/containers/job_resources.hpp"
#include "agent/worker/containers/relay.hpp"

namespace stoker::worker::containers {

// The network that a job's containers share, and their way to this machine's services.
class Network {
 public:
  explicit Network(RunningJob& job) : job_(job) {}

  Task<Result<>> create(const Engine& engine, const JobResources& resources);
  [[nodiscard]] const std::string& name() const { return name_; }

  // Changes the addresses of artifact and cache services on loopback to ones that work inside.
  void lead_to_services(StringMap& variables, StepLog& log);
  // Adds the runner's proxies, in both cases, where there are none yet.
  void add_proxies(StringMap& variables) const;

 private:
  RunningJob& job_;
  std::string name_;
  Relay::Route route_;
  std::string host_inside_;  // What a container calls this machine.
  std::map<std::string, std::unique_ptr<Relay>> relays_;
};

}  // namespace stoker::worker::containers
