#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/ordered_map.hpp"
#include "common/result.hpp"
#include "common/text/text.hpp"
#include "common/time.hpp"

namespace stoker::history {

// The limits that hold unless another is asked for.
inline constexpr std::int64_t kJobsListed = 50;
inline constexpr std::int64_t kJobsInStats = 5000;
inline constexpr std::int64_t kFilterValuesListed = 500;

// What is empty lets every job pass.
struct JobFilter {
  std::string repository;  // In any case, as on the servers.
  std::string workflow;
  std::string branch;
  std::string conclusion;
  std::string since;        // A timestamp as in the log, for when a job was queued.
  std::int64_t before = 0;  // Unless it is 0, only jobs with a lower number.
  std::int64_t limit = kJobsListed;
};

// From texts by the members' names. `prefix` is what the user writes before those names.
Result<JobFilter> read_filter(const StringMap& given, std::int64_t usual_limit,
                              std::string_view prefix = {},
                              WallClock::time_point now = WallClock::now());
// As a URL's query that read_filter() reads back.
std::string query_for(const JobFilter& filter);

struct FilterValue {
  std::string name;
  std::int64_t jobs = 0;
};

// In each list, the one with the latest job is first.
struct FilterValues {
  std::vector<FilterValue> repositories;
  std::vector<FilterValue> workflows;
  std::vector<FilterValue> branches;
};

}  // namespace stoker::history
