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
  Dialect dialect = Dialect::github;
  std::size_t least_rows = 1;
  // Its `if` may tell whether `needs` also holds what those jobs need.
  bool asks_about_all_needs = false;

  [[nodiscard]] const Template& called() const { return body["uses"]; }
  // One of its keys. What an expression gives is held to the same rules as what is written.
  [[nodiscard]] Result<Value> evaluate(std::string_view key, const Object& contexts) const;
};

struct Workflow {
  std::string file;
  std::string source;
  Template document;
  Dialect dialect = Dialect::github;
  std::vector<JobDefinition> jobs;  // Each comes after those it needs.

  [[nodiscard]] bool has_trigger(std::string_view event) const;
  [[nodiscard]] Strings triggers() const;
  // Adds this file and its faulty line to an error that has a position in it.
  [[nodiscard]] Error locate(const Error& error) const { return error.in_file(file, source); }
};

Result<> check_group_name(std::string_view name);  // Of `concurrency`.

// For a key that takes one value or a list of them.
std::vector<Template> listed(const Template& node);

// `file` is for messages.
Result<Workflow> read_workflow(std::string source, std::string file,
                               Dialect dialect = Dialect::github);

}  // namespace stoker::workflow
