#include "agent/worker/builtin/builtin.hpp"

#include "agent/worker/actions/inputs.hpp"

namespace stoker::worker {
namespace {

auto all_builtins() {
  return std::array{&builtin_checkout(), &builtin_setup_python()};
}

Result<> check_understood(const Builtin& builtin, const StringMap& inputs,
                          const expression::Scope& scope) {
  for (const auto& input : builtin.inputs) {
    const auto value = trim(inputs.get(input.name));
    if (input.use == Builtin::Input::Use::understood || value.empty()) continue;
    STOKER_LET(usual, expression::evaluate(input.default_expression, scope));
    if (equals_ignoring_case(value, usual.to_string())) continue;
    return input_error(concat("The built-in ", builtin.repository, " does not support the input '",
                              input.name, "'"),
                       "Leave it out, and do its work in a step of your own.");
  }
  return success();
}

}  // namespace

const Builtin* find_builtin(const ActionReference& reference) {
  if (reference.kind != ActionReference::Kind::repository || !reference.path.empty())
    return nullptr;
  for (const auto* builtin : all_builtins()) {
    if (equals_ignoring_case(builtin->repository, reference.repository)) return builtin;
  }
  return nullptr;
}

Strings builtin_names() {
  Strings names;
  for (const auto* builtin : all_builtins()) names.emplace_back(builtin->repository);
  return names;
}

// Inputs that cannot be evaluated are reported when it runs.
Result<> check_understood(const RunningStep& step, const Builtin& builtin) {
  const auto scope = step.scope();
  const auto inputs = step.step.inputs.evaluate_strings(scope);
  return inputs ? check_understood(builtin, *inputs, scope) : success();
}

Task<Result<Conclusion>> run_builtin(RunningStep& step, const Builtin& builtin) {
  workflow::Action action;
  for (const auto& input : builtin.inputs) {
    action.inputs.set(input.name, {Template::expression(std::string(input.default_expression))});
  }
  STOKER_CO_LET(inputs, evaluate_inputs(step, action, builtin.repository));
  print_action_header(step, inputs);
  step.log.info(concat("Using stoker's built-in ", builtin.repository));
  STOKER_CO_TRY(check_understood(builtin, inputs, step.scope()));

  StringMap trimmed;
  for (const auto& [name, value] : inputs) trimmed.set(name, std::string(trim(value)));
  STOKER_CO_TRY(co_await builtin.run(step, trimmed));
  co_return Conclusion::success;
}

bool is_on(std::string_view input) {
  return equals_ignoring_case(input, "true");
}

}  // namespace stoker::worker
