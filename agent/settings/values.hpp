#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "agent/job/work_order.hpp"
#include "common/result.hpp"
#include "common/text/text.hpp"
#include "common/time.hpp"
#include "platform/path.hpp"

// The kinds of value that a setting can have. Each reader needs nothing but the value.
namespace stoker::settings {

// A value as it was written in a flag, a variable, stoker.yml or the table.
struct Written {
  std::string text;
  Path base;          // Where a relative path starts.
  Position position;  // Unknown outside stoker.yml.
  bool is_default = false;
  // Of a setting that is a list. A YAML list's text has commas, and an empty one's is "none".
  std::vector<Written> items;
};

template <class Number, std::int64_t kLeast, std::int64_t kMost>
Result<Number> read_number(const Written& value) {
  const auto number = parse_integer(trim(value.text));
  if (number && *number >= kLeast && *number <= kMost) return static_cast<Number>(*number);
  return input_error(
      concat('"', value.text, "\" is not a whole number from ", kLeast, " to ", kMost),
      concat("Write one, such as ", kLeast + 1, "."));
}

Result<Duration> read_duration(const Written& value);
Result<std::uint64_t> read_size(const Written& value);
Result<bool> read_switch(const Written& value);
Result<int> read_slots(const Written& value);

Result<std::string> read_word(const Written& value);
Result<std::string> read_runner_name(const Written& value);
Result<std::string> read_host_name(const Written& value);
Result<std::string> read_download_url(const Written& value);
Result<std::string> read_protocol_version(const Written& value);
Result<std::string> read_log_level(const Written& value);

// Whether it is JSON.
Result<bool> read_log_format(const Written& value);
Result<Duration> read_interval(const Written& value);
Result<Strings> read_labels(const Written& list);

// Whether workspaces are cleaned.
Result<bool> read_workspace_policy(const Written& value);
Result<ContainerSettings::Pull> read_pull_policy(const Written& value);
Result<IsolationSettings::Mode> read_isolation(const Written& value);

Result<Strings> read_repositories(const Written& list);
Result<Strings> read_events(const Written& list);
Result<Strings> read_variable_names(const Written& list);
Result<Strings> read_volumes(const Written& list);

}  // namespace stoker::settings
