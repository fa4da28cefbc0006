#pragma once

#include "agent/workflow/job_builder.hpp"

// What a job's own keys say about it, once its needs are known.
namespace stoker::workflow {

struct Strategy {
  struct Row {
    std::string name;
    Value contexts;
    std::string label;
  };

  std::vector<Row> rows;  // One, if there is no matrix.
  bool has_matrix = false;
  bool fail_fast = true;
  std::size_t max_parallel = 1;
};

// `contexts` holds github, inputs, vars and needs.
Result<Strategy> evaluate_strategy(const JobDefinition& job, const Object& contexts);

struct JobTerms {
  Duration timeout{};
  bool may_fail = false;
  std::string os;  // If `runs-on` names one.
  Strings labels;
};

Result<JobTerms> evaluate_terms(const JobDefinition& job, const Object& contexts);

}  // namespace stoker::workflow
