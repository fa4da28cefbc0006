#include "agent/daemon/isolation.hpp"

#include "agent/executor/fresh/advice.hpp"

namespace stoker::daemon {

std::unique_ptr<platform::IsolationProbe> probe_isolation(const WorkerSettings& settings) {
  if (settings.isolation.mode == IsolationSettings::Mode::host) return nullptr;
  return platform::IsolationProbe::start(settings.work_directory, settings.job_user);
}

std::string_view isolation_name(const IsolationSettings& isolation) {
  return isolation.mode == IsolationSettings::Mode::host
             ? "host"
             : executor::fresh::name_of(isolation.level);
}

std::string describe_isolation(const IsolationSettings& isolation) {
  return isolation.mode == IsolationSettings::Mode::host
             ? "host"
             : executor::fresh::describe(isolation.level);
}

}  // namespace stoker::daemon
