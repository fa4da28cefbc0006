#include "agent/worker/builtin/builtin.hpp"

#include <array>

#include "agent/worker/builtin/releases.hpp"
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

// Gives `inputs` their defaults.
std::string objection_to_inputs(const Builtin& builtin, const fetch::Version& release,
                                StringMap& inputs, const StringMap& defaults) {
  auto unknown = inputs;
  for (const auto& input : builtin.inputs) {
    unknown.erase(input.name);
    if (!inputs.get(input.name).empty() &&
        !release_has_input(builtin.repository, release, input.name))
      return concat("version ", fetch::format_version(release), " has no input '", input.name, "'");
    const auto& usual = defaults.get(input.name);
    if (!inputs.contains(input.name)) inputs.set(input.name, usual);
    const auto& value = inputs.get(input.name);
    if (input.use == Builtin::Input::Use::default_only && !value.empty() &&
        !equals_ignoring_case(value, usual))
      return does_not_support(concat("the input '", input.name, "'"));
  }
  for (const auto& [name, value] : unknown) {
    if (!value.empty()) return concat("the built-in one does not know the input '", name, "'");
  }
  return {};
}

std::string ref_named_by(const BuiltinStep& step) {
  const auto reference = parse_action_reference(step.uses());
  return reference ? reference->ref : std::string();
}

}  // namespace

const Builtin* find_builtin(const WorkerSettings& settings, const ActionReference& reference) {
  if (!settings.builtin_actions || reference.kind != ActionReference::Kind::repository ||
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

std::optional<fetch::Version> release_of(const BuiltinStep& step, const Builtin& builtin) {
  return find_release(builtin.repository, ref_named_by(step));
}

std::string_view default_of(const BuiltinStep& step, const Builtin& builtin,
                            const Builtin::Input& input) {
  const auto release = release_of(step, builtin).value_or(fetch::Version());
  return older_default(builtin.repository, release, input.name).value_or(input.default_expression);
}

Task<std::string> objection_to_step(const BuiltinStep& step, const fetch::Context& context,
                                    const Builtin& builtin, const StringMap& given,
                                    const StringMap& defaults) {
  const auto release = release_of(step, builtin);
  if (!release)
    co_return concat("the built-in one does not know the version '", ref_named_by(step), "'");
  auto inputs = trimmed(given);
  auto objection = objection_to_inputs(builtin, *release, inputs, defaults);
  if (objection.empty()) objection = builtin.objection(step, inputs);
  if (!objection.empty() || builtin.check_machine == nullptr) co_return objection;
  const auto checked = co_await builtin.check_machine(step, context, inputs);
  if (checked || context.stop.stop_requested()) co_return std::string();
  co_return checked.error().message;
}

bool is_on(std::string_view input) {
  return equals_ignoring_case(input, "true");
}

bool is_plain_name(std::string_view name) {
  return name.find_first_of("/\\:") == std::string_view::npos && name != "." && name != "..";
}

Result<std::string> read_workspace_file(const BuiltinStep& step, const std::string& name) {
  const auto file = (step.workspace() / name).lexically_normal();
  if (!platform::is_file(file)) {
    return input_error(concat("There is no file ", file.string()),
                       "Check the input, and that a checkout comes before this step.");
  }
  STOKER_LET(bytes, platform::read_file(file, yaml::kLargestDocument));
  return to_valid_utf8(decode_text(bytes));
}

}  // namespace stoker::worker
