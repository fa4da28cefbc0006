#pragma once

#include "agent/job/job.hpp"
#include "agent/workflow/dialect.hpp"

namespace stoker::workflow {

struct JobDefinition {
  std::string id;
  Strings needs;
  Template condition;
  std::vector<Step> steps;  // Empty if the job calls another workflow.
  Template body;            // The job's whole mapping.

  [[nodiscard]] const Template& called() const { return body["uses"]; }
};

struct Workflow {
  std::string file;
  std::string source;
  Template document;
  std::vector<JobDefinition> jobs;  // Each comes after those it needs.

  [[nodiscard]] bool has_trigger(std::string_view event) const;
  [[nodiscard]] Strings triggers() const;
  // Adds this file and its faulty line to an error that has a position in it.
  [[nodiscard]] Error locate(const Error& error) const { return error.in_file(file, source); }
};

// For a key that takes one value or a list of them.
std::vector<Template> listed(const Template& node);

// `file` is for messages.
Result<Workflow> read_workflow(std::string source, std::string file,
                               Dialect dialect = Dialect::github);

}  // namespace stoker::workflow
