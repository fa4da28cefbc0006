#pragma once

#include "agent/journal/job_folder.hpp"
#include "agent/journal/masker.hpp"

// What a job has masked with `::add-mask::` is in a private file of its folder while it runs. The
// store needs that for the names of artifacts, and so does a worker that cleans up after the job.
namespace stoker::journal {

Path learned_secrets_file(const JobFolder& folder);

// Adds those that the job has named so far.
Result<> recall_learned_secrets(const JobFolder& folder, Masker& masker);

// The same, and from now on what the masker learns is written down. The file goes with the masker.
Result<> share_learned_secrets(const JobFolder& folder, Masker& masker);

}  // namespace stoker::journal
