#include "agent/worker/actions/builtin_action.hpp"

#include "agent/worker/actions/action_step.hpp"
#include "agent/worker/actions/inputs.hpp"
#include "agent/worker/containers/job_containers.hpp"
#include "agent/worker/output/problem_matcher.hpp"
#include "agent/worker/step/step_tools.hpp"

namespace stoker::worker {
namespace {

Task<Result<Conclusion>> run_builtin_post_stage(RunningStep& step, BuiltinStep::PostStage work);

class BuiltinAdapter final : public BuiltinStep {
 public:
  explicit BuiltinAdapter(RunningStep& step) : step_(step) {}

  [[nodiscard]] const Job& job() const override { return step_.job.order.job; }
  [[nodiscard]] const Value& github() const override { return step_.job.context("github"); }
  [[nodiscard]] const std::string& uses() const override { return step_.step.uses; }
  [[nodiscard]] const Path& workspace() const override { return step_.job.places().workspace; }
  [[nodiscard]] std::string variable(std::string_view name) const override {
    return step_.process_environment().get(name);
  }
  [[nodiscard]] bool shares(const Path& file) const override { return step_.site->shares(file); }

  void info(std::string_view line) override { step_.log.info(line); }
  void warning(std::string_view message) override { step_.log.warning(message); }
  void mask(std::string_view secret) override { step_.job.journal.masker().add(secret); }

  void set_output(std::string_view name, std::string value) override {
    step_.outputs.set(name, std::move(value));
  }
  void export_variable(std::string_view name, std::string value) override {
    step_.export_variable(name, std::move(value));
  }
  void add_path(std::string_view folder) override { step_.add_path(folder); }

  Result<> add_matchers(const Value& document) override {
    STOKER_LET(added, read_problem_matchers(document));
    auto& matchers = step_.job.state.matchers;
    for (const auto& matcher : added)
      std::erase_if(matchers, [&](const auto& old) { return old->owner() == matcher->owner(); });
    matchers.insert(matchers.begin(), added.begin(), added.end());
    return success();
  }

  void set_shell_hook(std::string_view extension, const Path& file) override {
    step_.job.state.shell_hooks.set(extension, file.string());
  }

  StringMap& state() override { return *step_.saved_state; }

  void set_post_stage(PostStage work) override {
    register_post_stage(step_, Template::expression("always()"),
                        [stage = std::move(work)](RunningStep& post) {
                          return run_builtin_post_stage(post, stage);
                        });
  }

  Result<bool> move_to_fresh_workspace() override {
    if (step_.job.containers->exist()) return false;
    STOKER_TRY(step_.job.move_to_fresh_workspace());
    return true;
  }

 private:
  RunningStep& step_;
};

Task<Result<Conclusion>> run_builtin_post_stage(RunningStep& step, BuiltinStep::PostStage work) {
  print_action_header(step, {});
  BuiltinAdapter adapter(step);
  StepTools tools(step);
  STOKER_CO_TRY(co_await tools.watching(work(adapter, tools.context())));
  co_return Conclusion::success;
}

}  // namespace

std::string objection_to(RunningStep& step, const Builtin& builtin) {
  const auto scope = step.scope();
  const auto given = step.step.inputs.evaluate_strings(scope);
  if (!given) return {};  // That is reported when it runs.
  StringMap defaults;
  for (const auto& input : builtin.inputs) {
    const auto evaluated = expression::evaluate(input.default_expression, scope);
    defaults.set(input.name, evaluated ? evaluated->to_string() : "");
  }
  return objection_to_inputs(BuiltinAdapter(step), builtin, *given, defaults);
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
  for (const auto& [name, value] : inputs)
    plain.set(name, step.paths.outside(std::string(trim(value))));
  BuiltinAdapter adapter(step);
  StepTools tools(step);
  STOKER_CO_TRY(co_await tools.watching(builtin.run(adapter, tools.context(), plain)));
  co_return Conclusion::success;
}

}  // namespace stoker::worker
