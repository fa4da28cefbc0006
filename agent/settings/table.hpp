#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "agent/settings/settings.hpp"
#include "agent/settings/values.hpp"

namespace stoker::settings {

// A row of the table. The key in stoker.yml, the flag, the variable and the help follow from it.
struct Setting {
  enum class Reach : std::uint8_t { every_job, daemon_only };

  struct Target {
    // It may rely on the rows above its own.
    Result<> (*apply)(Settings& settings, const Written& value);
    bool is_list = false;
  };

  std::string_view name;
  std::string_view value_name;
  std::string_view default_value;
  std::string_view help;
  Target target;
  Reach reach = Reach::every_job;
  std::string_view official_variables;  // The official runner's names for it, in their order.

  [[nodiscard]] std::string flag() const;
  // Its own comes first.
  [[nodiscard]] Strings variables() const;
};

std::span<const Setting> all_settings();

}  // namespace stoker::settings
