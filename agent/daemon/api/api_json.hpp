#pragma once

// What the control API sends and `--json` prints. Scripts rely on it: add, but never change.

#include <nlohmann/json_fwd.hpp>

#include "agent/daemon/api/metrics.hpp"
#include "agent/diagnosis/causes.hpp"
#include "agent/history/records.hpp"
#include "agent/journal/reader.hpp"
#include "agent/store/entry.hpp"
#include "common/result.hpp"

namespace stoker::daemon {

nlohmann::json describe(const StringMap& strings);
nlohmann::json describe(const history::JobRecord& job);
nlohmann::json describe(const std::optional<history::JobRecord>& job);
nlohmann::json describe(const std::vector<history::JobRecord>& jobs);
nlohmann::json describe(const history::RunRecord& run);
nlohmann::json describe(const std::optional<Diagnosis>& found);
nlohmann::json describe(const journal::Transcript& transcript);
nlohmann::json describe(const store::Entry& artifact);
nlohmann::json describe(const Status& status);
nlohmann::json describe(const Error& error);

std::vector<diagnosis::Cause> causes_in(const history::RunRecord& run);

// The reverse, as far as the commands need it. What is missing stays empty.
history::JobRecord job_from(const nlohmann::json& json);
history::RunRecord run_from(const nlohmann::json& json);
std::vector<journal::StepRecord> steps_from(const nlohmann::json& json);
Error error_from(const nlohmann::json& json);

}  // namespace stoker::daemon
