#pragma once

#include <optional>

#include "agent/workflow/workflow.hpp"

// The filters under `on`.
namespace stoker::workflow {

// Refuses a pattern that cannot be read, and filters that exclude each other.
Result<> check_triggers(const Template& on);

// Why the event of this `github` context does not start the workflow, or nothing if it does. A
// filter holds where the event does not say: `types` without an action, `paths` without the
// changes.
std::optional<std::string> why_not_triggered(const Workflow& workflow, const Value& github,
                                             const std::optional<Strings>& changed_files);

}  // namespace stoker::workflow
