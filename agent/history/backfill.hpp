#pragma once

#include "common/sqlite.hpp"
#include "platform/path.hpp"

namespace stoker::history {

// Gives the jobs that the first release recorded those details that it kept somewhere else. What
// cannot be read stays unknown. It blocks.
Result<> backfill_details(sqlite::Database& database, const Path& runner_folder);

}  // namespace stoker::history
