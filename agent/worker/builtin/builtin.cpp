#include "agent/worker/builtin/builtin.hpp"

#include "agent/worker/actions/inputs.hpp"
#include "agent/worker/step/step_tools.hpp"
#include "common/text/unicode.hpp"
#include "common/yaml.hpp"

namespace stoker::worker {
namespace {

auto all_builtins() {
  return std::array{&builtin_checkout(), &builtin_setup_python(), &builtin_setup_miniconda(),
                    &builtin_setup_micromamba()};
}

StringMap trimmed(const StringMap& inputs) {
  StringMap all;
  for (const auto& [name, value] : inputs) all.set(name, std::string(trim(value)));
  return all;
}

}  // namespace

const Builtin* find_builtin(const RunningJob& job, const ActionReference& reference) {
  if (!job.order.settings.builtin_actions || reference.kind != ActionReference::Kind::repository ||
      !reference.path.empty() ||
      !(reference.server.empty() || reference.server == "https://github.com"))
    return nullptr;
  for (const auto* builtin : all_builtins()) {
    if (equals_ignoring_case(builtin->repository, reference.repository)) return builtin;
  }
  return nullptr;
}

std::string does_not_support(std::string_view what) {
  return concat("the built-in one does not support ", what);
}

std::string objection_to(const RunningStep& step, const Builtin& builtin) {
  const auto scope = step.scope();
  const auto given = step.step.inputs.evaluate_strings(scope);
  if (!given) return {};  // That is reported when it runs.
  auto inputs = trimmed(*given);
  auto unknown = inputs;
  for (const auto& input : builtin.inputs) {
    unknown.erase(input.name);
    const auto evaluated = expression::evaluate(input.default_expression, scope);
    const auto usual = evaluated ? evaluated->to_string() : "";
    if (!inputs.contains(input.name)) inputs.set(input.name, usual);
    const auto& value = inputs.get(input.name);
    if (input.use == Builtin::Input::Use::default_only && !value.empty() &&
        !equals_ignoring_case(value, usual))
      return does_not_support(concat("the input '", input.name, "'"));
  }
  for (const auto& [name, value] : unknown) {
    if (!value.empty()) return concat("the built-in one does not know the input '", name, "'");
  }
  return builtin.objection(step, inputs);
}

Task<Result<Conclusion>> run_builtin(RunningStep& step, const Builtin& builtin) {
  workflow::Action action;
  for (const auto& input : builtin.inputs) {
    action.inputs.set(input.name, {Template::expression(std::string(input.default_expression))});
  }
  STOKER_CO_LET(inputs, evaluate_inputs(step, action, builtin.repository));
  print_action_header(step, inputs);
  step.log.info(concat("Using stoker's built-in ", builtin.repository));
  StringMap plain;
  for (const auto& [name, value] : trimmed(inputs)) plain.set(name, step.paths.outside(value));
  StepTools tools(step);
  STOKER_CO_TRY(co_await tools.watching(builtin.run(step, tools.context(), plain)));
  co_return Conclusion::success;
}

bool is_on(std::string_view input) {
  return equals_ignoring_case(input, "true");
}

bool is_plain_name(std::string_view name) {
  return name.find_first_of("/\\:") == std::string_view::npos && name != "." && name != "..";
}

Result<std::string> read_workspace_file(const RunningStep& step, const std::string& name) {
  const auto file = (step.job.places().workspace / name).lexically_normal();
  if (!platform::is_file(file)) {
    return input_error(concat("There is no file ", file.string()),
                       "Check the input, and that a checkout comes before this step.");
  }
  STOKER_LET(bytes, platform::read_file(file, yaml::kLargestDocument));
  return to_valid_utf8(decode_text(bytes));
}

}  // namespace stoker::worker
