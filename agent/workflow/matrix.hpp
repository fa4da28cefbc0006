#pragma once

#include <vector>

#include "agent/expression/template.hpp"
#include "common/result.hpp"

namespace stoker::workflow {

// Matrices of calls multiply, and each level can hold 256.
inline constexpr std::size_t kMostJobsInRun = 10'000;
Error too_many_jobs_in_run();

struct MatrixRow {
  Object values;
  std::string label;  // What the job's name shows in brackets. A long one is not complete.
};

// How a name shows a value: the texts in it, with commas between them.
std::string label_of(const Value& value);

// The rows of an evaluated `matrix`, after `exclude` and `include`. There may be none left.
Result<std::vector<MatrixRow>> expand_matrix(const Value& matrix);

// The fewest jobs that it can give. Refuses a matrix that is wrong whatever its expressions come
// to.
Result<std::size_t> count_written_matrix(const Template& matrix);

}  // namespace stoker::workflow
