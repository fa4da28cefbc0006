#pragma once

#include "agent/workflow/submission.hpp"
#include "common/result.hpp"

namespace stoker::queue {

// As it is sent to the daemon and stored there.
std::string encode(const workflow::Submission& submission);
Result<workflow::Submission> decode_submission(std::string_view text);
// Likewise from the database, with the rules under which it was accepted.
Result<workflow::Submission> decode_stored_submission(std::string_view text);

}  // namespace stoker::queue
