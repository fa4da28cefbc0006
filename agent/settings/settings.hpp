#pragma once

#include <span>

#include "agent/job/work_order.hpp"
#include "agent/store/limits.hpp"
#include "platform/path.hpp"

namespace stoker::daemon {

// Such variables stand for options of `register` and `start`, and never reach a job.
inline constexpr std::string_view kRunnerInputPrefix = "ACTIONS_RUNNER_INPUT_";

struct Settings {
  Path directory;
  WorkerSettings worker;
  store::Limits store;
  int slots = 0;  // 0 if it is not set: one for each registration, and at least one.
  Duration drain_timeout{};
  Duration idle_timeout{};
  std::string protocol_version;
  std::uint16_t control_port = 0;
  std::string control_host;  // Empty to listen on loopback alone.
  std::string log_level;
  // These two reach workers only through a daemon that has prepared for them.
  std::string job_user;
  std::uint64_t memory_limit = 0;
  // Each allows all if it is empty.
  Strings allowed_repositories;
  Strings allowed_events;
  Duration history_retention{};
  std::uint64_t history_size = 0;
  // What workers, and so jobs, start from.
  StringMap environment;
};

struct Setting {
  enum class Reach : std::uint8_t { every_job, daemon_only };

  std::string_view name;  // As in stoker.yml. The flag and the variable follow from it.
  std::string_view value_name;
  std::string_view default_value;
  std::string_view help;
  // A relative path in `text` starts at `base`.
  Result<> (*apply)(Settings& settings, std::string_view text, const Path& base);
  Reach reach = Reach::every_job;
  std::string_view official_variables;  // The official runner's names for it, in their order.

  [[nodiscard]] std::string flag() const;
  [[nodiscard]] std::string variable() const;
};

std::span<const Setting> all_settings();

// `flag` is the value of --dir, if there is one.
Path data_directory(std::string_view flag, const StringMap& environment);

// Each setting comes from its flag, else the environment, else stoker.yml, else its default.
// `flags` has the settings' names for keys.
Result<Settings> load_settings(const Path& directory, const StringMap& flags,
                               StringMap environment);

}  // namespace stoker::daemon
