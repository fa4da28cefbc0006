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

Task<Result<StringMap>> evaluate_inputs(ActiveStep& step, const workflow::Action& action,
                                        std::string_view file) {
  auto evaluator = step.evaluator();
  auto inputs = co_await evaluator.strings(step.definition.inputs);
  if (!inputs) co_return step.invalid(inputs.error());
  warn_about(*inputs, action, step.log);
  for (const auto& input : action.inputs) {
    if (inputs->contains(input.first)) continue;
    auto value = co_await evaluator.text(input.second.default_value);
    if (!value) co_return template_error(value.error(), file);
    inputs->set(input.first, std::move(*value));
  }
  co_return inputs;
}

Environment action_environment(ActiveStep& step, Environment base, const StringMap& inputs,
                               const StringMap& action_variables) {
  Environment additions;
  for (const auto& [name, value] : step.effects.saved_state())
    additions.set(concat("STATE_", name), value);
  for (const auto& [name, value] : inputs) {
    additions.set(concat("INPUT_", to_upper(replace_all(name, " ", "_"))), value);
  }
  auto environment = step.view.environment_over(std::move(base), additions);
  environment.set_all(action_variables);
  return environment;
}

void print_action_header(ActiveStep& step, const StringMap& inputs) {
  auto& log = step.log;
  if (step.stage == Stage::post) return log.info("Post job cleanup.");
  log.begin_group(concat("Run ", step.definition.uses));
  if (!inputs.empty()) log.info("with:");
  for (const auto& [name, value] : inputs) {
    if (!value.empty()) log.info(concat("  ", name, ": ", value));
  }
  log.list("env", step.view.declared_environment());
  log.end_group();
}

}  // namespace stoker::worker
