#pragma once

#include <cstdint>
#include <string>

#include "agent/job/work_order.hpp"
#include "agent/settings/store_limits.hpp"
#include "platform/path.hpp"

// The values of the settings, in a struct for each of their users. table.cpp declares them.
namespace stoker::settings {

struct SupervisorSettings {
  int slots = 0;  // 0 if it is not set: one for each registration, and at least one.
  Duration drain_timeout{};
  Duration idle_timeout{};
  Duration hold_on_failure{};
};

// Each allows all if it is empty.
struct AdmissionSettings {
  Strings allowed_repositories;
  Strings allowed_events;
};

// These reach workers only through a daemon that has prepared for them.
struct ConfinementSettings {
  std::string job_user;
  std::uint64_t memory_limit = 0;
  std::uint64_t cpu_limit = 0;  // In thousandths of a processor.
  std::uint64_t process_limit = 0;
  bool gives_cgroups = false;  // No setting. Whether the daemon has prepared one for each job.
};

// How the machine is shared out between slots.
struct SharingSettings {
  struct Variable {
    int slot = 0;  // 0 for each.
    std::string name;
    std::string value;
  };

  Strings gpus;          // Numbers or UUIDs, or "auto" alone.
  int gpus_per_job = 0;  // 0 for an even share.
  std::vector<Variable> variables;
  bool shares_ports = false;
};

struct HistorySettings {
  Duration retention{};
  std::uint64_t size = 0;
};

struct ControlSettings {
  std::uint16_t port = 0;
  std::string host;  // Empty to listen on loopback alone.
};

struct HealthSettings {
  std::string hook;
  Duration interval{};
  int most_failures = 0;  // In a row, before the daemon pauses. 0 for no limit.
};

struct Settings {
  Path directory;
  WorkerSettings worker;
  SupervisorSettings supervisor;
  AdmissionSettings admission;
  ConfinementSettings confinement;
  SharingSettings sharing;
  HistorySettings history;
  ControlSettings control;
  StoreLimits store;
  std::string protocol_version;  // Empty for the one that stoker speaks.
  Duration refusal_timeout{};
  std::string log_level;
  bool logs_json = false;
  HealthSettings health;
  Strings labels;
  // What workers start from.
  StringMap environment;
};

}  // namespace stoker::settings
