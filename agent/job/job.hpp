#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/expression/template.hpp"
#include "common/time.hpp"

namespace stoker {

// Either `script` or `uses` is given.
struct Step {
  std::string id;  // As written, or made up and then starting with "__".
  Template name;
  Template condition;  // Complete: it calls a status function.
  Template environment;
  Template continue_on_error;
  Template timeout_minutes;

  Template script;
  Template shell;
  Template working_directory;

  std::string uses;
  Template inputs;

  [[nodiscard]] bool has_own_id() const { return !id.starts_with("__"); }
};

// The reusable workflow that a job comes from.
struct CalledWorkflow {
  std::string reference;
  std::string commit;
};

// What every queue hands to a worker, which never learns which queue it was.
struct Job {
  std::string name;
  std::string file;  // The workflow that the templates' positions refer to.
  std::optional<CalledWorkflow> called_workflow;

  std::vector<Template> environment;   // Mappings. Later ones win.
  std::vector<Template> run_defaults;  // Likewise.
  std::vector<Step> steps;
  Template outputs;
  Template environment_url;
  Template container;
  Template services;
  Duration timeout{};  // Zero if the queue enforces it.

  Value contexts;  // github, inputs, matrix, needs, strategy and vars.
  StringMap secrets;
  std::string token;  // github.token
  Strings masks;      // More text to hide.
  bool debug = false;

  // If set, a checkout of the job's own repository takes this folder as it stands.
  std::string working_tree;
  Strings private_paths;  // What that checkout must leave out.
};

}  // namespace stoker
