#include "agent/worker/actions/inputs.hpp"

namespace stoker::worker {
namespace {

void warn_about(const StringMap& given, const workflow::Action& action, StepLog& log) {
  Strings unexpected;
  for (const auto& [name, value] : given) {
    const auto* declared = action.inputs.find(name);
    if (declared == nullptr) {
      const bool is_for_docker = action.kind == workflow::Action::Kind::docker &&
                                 (to_lower(name) == "args" || to_lower(name) == "entrypoint");
      if (!action.takes_any_input && !is_for_docker) unexpected.push_back(name);
    } else if (declared->deprecation) {
      log.warning(
          concat("Input '", name, "' has been deprecated with message: ", *declared->deprecation));
    }
  }
  if (unexpected.empty()) return;
  log.warning(concat("Unexpected input(s) '", join(unexpected, "', '"), "', valid inputs are ['",
                     join(action.inputs.keys(), "', '"), "']"));
}

}  // namespace

Result<StringMap> evaluate_inputs(RunningStep& step, const workflow::Action& action,
                                  std::string_view file) {
  const auto scope = step.scope();
  auto inputs = step.step.inputs.evaluate_strings(scope);
  if (!inputs) return step.invalid(inputs.error());
  warn_about(*inputs, action, step.log);
  for (const auto& [name, input] : action.inputs) {
    if (inputs->contains(name)) continue;
    auto value = input.default_value.evaluate_string(scope);
    if (!value) return template_error(value.error(), file);
    inputs->set(name, std::move(*value));
  }
  return inputs;
}

StringMap action_environment(const RunningStep& step, StringMap base, const StringMap& inputs) {
  StringMap additions(KeyCase::exact);
  for (const auto& [name, value] : *step.saved_state) additions.set(concat("STATE_", name), value);
  for (const auto& [name, value] : inputs) {
    additions.set(concat("INPUT_", to_upper(replace_all(name, " ", "_"))), value);
  }
  auto environment = step.environment_over(std::move(base), additions);
  environment.set_all(step.job.order.job.action_variables);
  return environment;
}

void print_action_header(RunningStep& step, const StringMap& inputs) {
  auto& log = step.log;
  if (step.stage == Stage::post) return log.info("Post job cleanup.");
  log.begin_group(concat("Run ", step.step.uses));
  if (!inputs.empty()) log.info("with:");
  for (const auto& [name, value] : inputs) {
    if (!value.empty()) log.info(concat("  ", name, ": ", value));
  }
  log.list("env", step.declared_environment());
  log.end_group();
}

}  // namespace stoker::worker
