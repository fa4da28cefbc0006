#include "agent/queue/local/submission_encoding.hpp"

#include "agent/job/json_fields.hpp"

namespace stoker::workflow {

STOKER_JSON_FIELDS(WorkflowFile, reference, commit, text)
STOKER_JSON_FIELDS(Submission, files, github, inputs, variables, secrets, only_job, only_matrix,
                   working_tree, private_paths, snapshot, processor, skips_deployments,
                   holds_on_failure)

}  // namespace stoker::workflow

namespace stoker::queue {
namespace {

constexpr int kFormat = 1;
// The first release did not write it, and accepted workflows that GitHub refuses.
constexpr const char* kStrictKey = "is_strict";

}  // namespace

std::string encode(const workflow::Submission& submission) {
  Json json = submission;
  json["format"] = kFormat;
  json[kStrictKey] = true;
  return dump_json(json);
}

Result<workflow::Submission> decode_submission(std::string_view text) {
  auto submission = decode_versioned<workflow::Submission>(text, kFormat);
  if (!submission) return submission.error().during("cannot read the submission");
  return submission;
}

Result<workflow::Submission> decode_stored_submission(std::string_view text) {
  STOKER_LET(submission, decode_submission(text));
  STOKER_LET(json, parse_json(text));
  if (!json.contains(kStrictKey)) {
    // Those are the looser rules.
    for (auto& file : submission.files) file.dialect = workflow::Dialect::gitea;
  }
  return std::move(submission);
}

}  // namespace stoker::queue
