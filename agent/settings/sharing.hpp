#pragma once

#include "agent/settings/settings.hpp"
#include "agent/settings/values.hpp"

// Readers for the settings that share a machine out between slots.
namespace stoker::settings {

Result<Strings> read_gpus(const Written& list);
Result<int> read_gpus_per_job(const Written& value);
Result<std::vector<SharingSettings::Variable>> read_slot_variables(const Written& list);
// In thousandths of a processor.
Result<std::uint64_t> read_cpu_limit(const Written& value);
Result<std::uint64_t> read_process_limit(const Written& value);

}  // namespace stoker::settings
