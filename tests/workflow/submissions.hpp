#pragma once

#include "agent/job/result.hpp"
#include "agent/workflow/submission.hpp"
#include "tests/support/files.hpp"

namespace stoker::workflow {

inline const JobResult kSuccess{.conclusion = Conclusion::success};
inline const JobResult kFailure{.conclusion = Conclusion::failure};

// "RUN" stands for the keys that every job needs.
inline WorkflowFile file_of(std::string reference, std::string_view text) {
  return {.reference = std::move(reference),
          .text = replace_all(testing::unindent(text), "RUN",
                              "runs-on: self-hosted, steps: [{run: x}]")};
}

// `more` are further keys of the workflow.
inline Submission submission_of(std::string_view jobs, std::string_view more = {}) {
  auto file = file_of("ci.yml", jobs);
  file.text = concat("on: push\njobs:\n  ", replace_all(file.text, "\n", "\n  "), "\n", more);
  return {.files = {file}, .github = Object{{"event_name", "push"}, {"repository", "octo/app"}}};
}

}  // namespace stoker::workflow
