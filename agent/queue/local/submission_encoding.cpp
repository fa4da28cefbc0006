#include "agent/queue/local/submission_encoding.hpp"

#include "agent/job/json_fields.hpp"

namespace stoker::workflow {

STOKER_JSON_FIELDS(WorkflowFile, reference, commit, text)
STOKER_JSON_FIELDS(Submission, files, github, inputs, variables, secrets, only_job, only_matrix,
                   working_tree, private_paths)

}  // namespace stoker::workflow

namespace stoker::queue {
namespace {

constexpr int kFormat = 1;

}  // namespace

std::string encode(const workflow::Submission& submission) {
  return encode_versioned(submission, kFormat);
}

Result<workflow::Submission> decode_submission(std::string_view text) {
  auto submission = decode_versioned<workflow::Submission>(text, kFormat);
  if (!submission) return submission.error().during("cannot read the submission");
  return submission;
}

}  // namespace stoker::queue
