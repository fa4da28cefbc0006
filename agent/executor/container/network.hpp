#pragma once

#include <map>

#include "agent/executor/container/engine/job_resources.hpp"
#include "agent/executor/container/relay.hpp"

namespace stoker::executor::containers {

// The network that a job's containers share, and their way to this machine's services.
class Network {
 public:
  // `services` are the variables that hold the addresses of artifact and cache services.
  Network(EventLoop& loop, const StringMap& services, const Environment& runners)
      : loop_(loop), services_(services), runners_(runners) {}

  Task<Result<>> create(const Engine& engine, const JobResources& resources);
  [[nodiscard]] const std::string& name() const { return name_; }

  // Changes the addresses of artifact and cache services on loopback to ones that work inside.
  void lead_to_services(StringMap& variables, Log& log);
  // Adds the runner's proxies, in both cases, where there are none yet.
  void add_proxies(StringMap& variables) const;

 private:
  EventLoop& loop_;
  const StringMap& services_;
  const Environment& runners_;
  std::string name_;
  Relay::Route route_;
  std::string host_inside_;  // What a container calls this machine.
  std::map<std::string, std::unique_ptr<Relay>> relays_;
};

}  // namespace stoker::executor::containers
