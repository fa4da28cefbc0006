#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/expression/value.hpp"

// Running only a part of a workflow.
namespace stoker::workflow {

struct Workflow;

struct ChosenJob {
  std::string id;    // Inside a called workflow, "caller/id".
  std::string name;  // Of one row. If it is empty, or no row has it, all are meant.

  bool operator==(const ChosenJob&) const = default;
};

// Empty for all.
using ChosenJobs = std::vector<ChosenJob>;

struct Choice {
  ChosenJobs jobs;  // Those that they need run too.
  // Each is KEY=VALUE, where KEY may be a path such as "compiler.cc", or what a row's name shows.
  // It counts in each matrix that has that key, or such a row.
  Strings rows;

  // Whether the job was asked for, itself or as a part of a call, and is not merely needed.
  [[nodiscard]] bool names(std::string_view id) const;
};

// The ids of the workflow's jobs that are to run, each with what is chosen of it.
std::map<std::string, ChosenJobs> jobs_taken(const Workflow& workflow, std::string_view id_prefix,
                                             const ChosenJobs& chosen);

struct RowFacts {
  std::string name;   // With its callers'.
  std::string label;  // What a name shows in brackets.
  Value values;       // Null if the job has no matrix.
};
using Rows = std::vector<RowFacts>;

bool row_matches(const RowFacts& row, std::string_view term);
// Nothing if no term bears on this matrix.
std::optional<std::vector<bool>> rows_matching(const Rows& rows, const Strings& terms);
// For each row of the job `id`: nothing if it is left out, and else what is chosen inside it.
std::vector<std::optional<ChosenJobs>> rows_taken(const Rows& rows, std::string_view id,
                                                  const ChosenJobs& chosen, const Strings& terms);

// Null if the row has no such key or path.
const Value* value_at(const Value& values, std::string_view key);

}  // namespace stoker::workflow
