#include "agent/cli/options/submission.hpp"
#include "agent/fetch/git/project.hpp"
#include "agent/workflow/action.hpp"
#include "agent/workflow/workflow_set.hpp"
#include "platform/console.hpp"
#include "platform/system.hpp"

namespace stoker::cli {
namespace {

Result<> check_file(const std::string& file) {
  STOKER_LET(text, read_named_file(file));
  if (const auto name = Path(file).filename(); name == "action.yml" || name == "action.yaml") {
    STOKER_TRY(workflow::read_action(text, file));
    return success();
  }
  STOKER_LET(here, platform::current_directory());
  const auto root = root_for_calls(file, fetch::project_root(here));
  // Checking needs no network, so workflows of other repositories are taken on trust.
  const auto loader =
      [&](const std::string& reference) -> Result<std::optional<workflow::WorkflowFile>> {
    if (!reference.starts_with("./")) return std::optional<workflow::WorkflowFile>();
    return read_called_workflow(root, reference);
  };
  STOKER_TRY(workflow::WorkflowSet::load({.reference = file, .text = std::move(text)}, loader));
  return success();
}

Result<int> check(const Arguments& arguments) {
  int exit_code = kExitSuccess;
  for (const auto& file : arguments.operands) {
    if (const auto checked = check_file(file); checked) {
      STOKER_TRY(platform::write_output(concat(file, ": ok\n")));
    } else {
      platform::write_error(checked.error().report());
      exit_code = kExitBadInput;
    }
  }
  return exit_code;
}

}  // namespace

Command check_command() {
  return {"check", "Validate workflows and action.yml files", "FILE...", {}, check};
}

}  // namespace stoker::cli
