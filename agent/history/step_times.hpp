#pragma once

#include "agent/history/records.hpp"
#include "platform/path.hpp"

namespace stoker::history {

// Nothing unless both are timestamps. Never less than 0, whatever the clock did.
std::optional<std::int64_t> milliseconds_between(std::string_view begin, std::string_view end);

// Of the steps that succeeded: how long another took says little. It blocks, and a journal that
// cannot be read has none.
std::vector<StepTime> step_times_in(const Path& job_folder);

// As queue.db has them: a line each, with the milliseconds, a space and the name.
std::string encode_step_times(const std::vector<StepTime>& steps);
std::vector<StepTime> decode_step_times(std::string_view text);

}  // namespace stoker::history
