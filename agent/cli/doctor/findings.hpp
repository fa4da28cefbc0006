#pragma once

#include <vector>

#include "agent/settings/settings.hpp"

// What `stoker doctor` looks at. Nothing here changes the machine.
namespace stoker::cli::doctor {

struct Finding {
  // A warning is about something that only some workflows need.
  enum class Status : std::uint8_t { ok, warning, failure };

  std::string name;
  Status status = Status::ok;
  std::string detail;
  std::string advice;

  static Finding of(std::string name, const Result<std::string>& outcome, Status if_amiss) {
    if (outcome) return {std::move(name), Status::ok, *outcome};
    return {std::move(name), if_amiss, outcome.error().message, outcome.error().advice};
  }
};
using Findings = std::vector<Finding>;

// Shells, git, node, conda and containers, on the PATH that jobs get.
Findings check_tools(const settings::Settings& settings);
// The folder, disk, isolation, cgroup and clock, and variables that have no effect.
Findings check_machine(const settings::Settings& settings);
// Ports and GPUs. The settings have the level of isolation.
Findings check_sharing(settings::Settings settings);
// Proxies and registered servers.
Findings check_network(const settings::Settings& settings);

}  // namespace stoker::cli::doctor
