#pragma once

// More of what api_json.hpp describes: what is said of many jobs at once.

#include <nlohmann/json_fwd.hpp>

#include "agent/history/filter.hpp"
#include "agent/history/stats.hpp"
#include "platform/path.hpp"

namespace stoker::daemon {

nlohmann::json describe(const history::FilterValues& values);
nlohmann::json describe(const history::Stats& stats);
// The step that began last of those that are running, or null. It blocks.
nlohmann::json describe_current_step(const Path& job_folder);

Result<history::Stats> read_stats(std::string_view json);

}  // namespace stoker::daemon
