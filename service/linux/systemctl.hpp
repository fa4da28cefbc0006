#pragma once

#include "common/ordered_map.hpp"
#include "service/manager.hpp"

namespace stoker::service {

// The systemd that an instance belongs to: the system's, or the user's.
class Systemctl {
 public:
  enum class Intent : std::uint8_t { look, change };
  // Fails if that systemd is not there, or we may not change it.
  static Result<Systemctl> reach(const Instance& instance, Intent intent);

  // These wait until systemd has done it. The first names our unit.
  [[nodiscard]] Result<std::string> unit(std::string_view verb, Strings options = {}) const;
  [[nodiscard]] Result<> reload() const;
  [[nodiscard]] Result<StringMap> properties() const;

  // Where `service install` writes the unit.
  [[nodiscard]] Path unit_file() const;
  // The command that shows the unit's log.
  [[nodiscard]] std::string journal_command() const;
  // What the unit's latest start has logged.
  [[nodiscard]] std::string last_words() const;

 private:
  explicit Systemctl(Instance instance) : instance_(std::move(instance)) {}
  [[nodiscard]] Result<std::string> run(Strings arguments) const;
  [[nodiscard]] std::string unit_name() const { return instance_.service_name() + ".service"; }

  Instance instance_;
};

// Runs one of the system's own tools, whatever PATH says. Any exit code but 0 is an error.
Result<std::string> run_system_tool(std::string_view name, Strings arguments);

}  // namespace stoker::service
