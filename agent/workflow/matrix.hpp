#pragma once

#include <vector>

#include "agent/expression/template.hpp"
#include "common/result.hpp"

namespace stoker::workflow {

struct MatrixRow {
  Object values;
  std::string label;  // What the job's name shows in brackets.
};

// The rows of an evaluated `matrix`, after `exclude` and `include`.
Result<std::vector<MatrixRow>> expand_matrix(const Value& matrix);

// Refuses a matrix that is wrong whatever its expressions come to.
Result<> check_written_matrix(const Template& matrix);

}  // namespace stoker::workflow
