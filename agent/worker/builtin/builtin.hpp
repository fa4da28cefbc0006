#pragma once

#include "agent/fetch/tools/version_spec.hpp"
#include "agent/job/action_reference.hpp"
#include "agent/worker/builtin/builtin_step.hpp"

namespace stoker::worker {

// A marketplace action that stoker carries out itself, in the releases that releases.cpp lists.
struct Builtin {
  struct Input {
    enum class Use : std::uint8_t { understood, default_only };

    std::string_view name;
    std::string_view default_expression;
    Use use = Use::understood;
  };

  std::string_view repository;
  std::vector<Input> inputs;  // All that the real action has, in its order.
  // Both get every input, trimmed. The first says why the real action is needed, if it is.
  std::string (*objection)(const BuiltinStep& step, const StringMap& inputs);
  Task<Result<>> (*run)(BuiltinStep& step, const fetch::Context& context, const StringMap& inputs);
  // If set, it fails where this machine lacks what the built-in one needs and the real one does
  // not.
  Task<Result<>> (*check_machine)(const BuiltinStep& step, const fetch::Context& context,
                                  const StringMap& inputs) = nullptr;
};

const Builtin& builtin_checkout();
const Builtin& builtin_setup_python();
const Builtin& builtin_setup_miniconda();
const Builtin& builtin_setup_micromamba();

// Null also if the operator has turned them off.
const Builtin* find_builtin(const WorkerSettings& settings, const ActionReference& reference);

// The one that the step names. Nothing if the real action must run for that reason alone.
std::optional<fetch::Version> release_of(const BuiltinStep& step, const Builtin& builtin);
// As an expression, in the step's release.
std::string_view default_of(const BuiltinStep& step, const Builtin& builtin,
                            const Builtin::Input& input);

// Why it cannot do what the step asks with the `given` inputs. Empty if it can.
Task<std::string> objection_to_step(const BuiltinStep& step, const fetch::Context& context,
                                    const Builtin& builtin, const StringMap& given,
                                    const StringMap& defaults);

// For an objection.
std::string does_not_support(std::string_view what);

// As actions read a boolean input.
bool is_on(std::string_view input);

// Whether it can be a folder's name, and is no path.
bool is_plain_name(std::string_view name);
// A text file that an input names.
Result<std::string> read_workspace_file(const BuiltinStep& step, const std::string& name);

}  // namespace stoker::worker
