#pragma once

#include "agent/job/action_reference.hpp"
#include "agent/worker/running_step.hpp"

namespace stoker::worker {

// A marketplace action that stoker carries out itself, whatever its ref.
struct Builtin {
  struct Input {
    enum class Use : std::uint8_t { understood, default_only };

    std::string_view name;
    std::string_view default_expression;
    Use use = Use::understood;
  };

  std::string_view repository;
  std::vector<Input> inputs;  // All that the real action has, in its order.
  Task<Result<>> (*run)(RunningStep& step, const StringMap& inputs);
};

const Builtin& builtin_checkout();
const Builtin& builtin_setup_python();

const Builtin* find_builtin(const ActionReference& reference);
Strings builtin_names();

// Whether it can do what the step's inputs ask.
Result<> check_understood(const RunningStep& step, const Builtin& builtin);
// Refuses an input that it would have to ignore.
Task<Result<Conclusion>> run_builtin(RunningStep& step, const Builtin& builtin);

// As actions read a boolean input.
bool is_on(std::string_view input);

}  // namespace stoker::worker
