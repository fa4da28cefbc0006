#pragma once

#include <nlohmann/json_fwd.hpp>

#include "agent/history/records.hpp"
#include "agent/journal/reader.hpp"

// Reads what the daemon has answered.
namespace stoker::cli {

Result<nlohmann::json> parse_reply(std::string_view text);
Result<history::JobRecord> read_job(std::string_view json);
Result<std::vector<history::JobRecord>> read_jobs(std::string_view json);
Result<history::RunRecord> read_run(std::string_view json);
Result<std::vector<journal::StepRecord>> read_steps(std::string_view json);
Result<std::string> describe_status(std::string_view json);
Result<int> print_json(std::string_view json);

}  // namespace stoker::cli
