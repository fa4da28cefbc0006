#include "agent/worker/actions/builtin_action.hpp"

#include "agent/worker/actions/inputs.hpp"
#include "agent/worker/builtin/leftover_tokens.hpp"
#include "agent/worker/output/problem_matcher.hpp"

namespace stoker::worker {

class BuiltinActions::Adapter final : public BuiltinStep {
 public:
  Adapter(BuiltinActions& owner, ActiveStep& step) : owner_(owner), step_(step) {}

  [[nodiscard]] const Job& job() const override { return owner_.job_; }
  [[nodiscard]] const Value& github() const override { return owner_.contexts_.get("github"); }
  [[nodiscard]] const std::string& uses() const override { return step_.definition.uses; }
  [[nodiscard]] const Path& workspace() const override { return step_.places.workspace; }
  [[nodiscard]] std::string variable(std::string_view name) const override {
    return step_.view.environment_over(programs().base_environment()).get(name);
  }
  [[nodiscard]] Strings variable_names() const override {
    auto all = owner_.supplies_.runners;
    all.set_all(step_.view.declared_environment());
    return all.keys();
  }
  [[nodiscard]] bool shares(const Path& file) const override {
    return programs().executor().surroundings().shares(file);
  }
  [[nodiscard]] std::string name_for_programs(const Path& file) const override {
    return programs().executor().surroundings().paths.inside(file.string());
  }

  void info(std::string_view line) override { step_.log.info(line); }
  void warning(std::string_view message) override { step_.log.warning(message); }
  void mask(std::string_view secret) override { step_.log.mask(secret); }

  void set_output(std::string_view name, std::string value) override {
    step_.effects.outputs.set(name, std::move(value));
  }
  void export_variable(std::string_view name, std::string value) override {
    step_.effects.export_variable(name, std::move(value));
  }
  void add_path(std::string_view folder) override { step_.effects.add_path(folder); }

  Result<> add_matchers(const Value& document) override {
    STOKER_LET(added, read_problem_matchers(document));
    auto& matchers = owner_.state_.matchers;
    for (const auto& matcher : added)
      std::erase_if(matchers, [&](const auto& old) { return old->owner() == matcher->owner(); });
    matchers.insert(matchers.begin(), added.begin(), added.end());
    return success();
  }

  void set_shell_hook(std::string_view extension, const Path& file) override {
    owner_.state_.shell_hooks.set(extension, file.string());
  }

  StringMap& state() override { return step_.effects.saved_state(); }

  void set_post_stage(PostStage work) override {
    step_.leave_post_stage(Template::expression("always()"),
                           [&actions = owner_, stage = std::move(work)](ActiveStep& post) {
                             print_action_header(post, {});
                             return actions.carry_out(post, stage);
                           });
  }

  Result<bool> move_to_fresh_workspace() override {
    if (programs().executor().has_containers()) return false;
    STOKER_TRY(owner_.folders_.move_to_fresh_workspace(owner_.state_.environment));
    return true;
  }

 private:
  [[nodiscard]] StepPrograms& programs() const { return owner_.supplies_.programs; }

  BuiltinActions& owner_;
  ActiveStep& step_;
};

Task<Result<Conclusion>> BuiltinActions::carry_out(ActiveStep& step,
                                                   const BuiltinStep::PostStage& work) {
  Adapter adapter(*this, step);
  StepTools tools(step, supplies_);
  STOKER_CO_TRY(co_await work(adapter, tools.context()));
  // It may have taken a tool that was stopped for one whose failure does not matter.
  if (step.stop.cause()) co_return executor::was_stopped();
  co_return Conclusion::success;
}

Task<std::string> BuiltinActions::objection_to(ActiveStep& step, const Builtin& builtin) {
  // They run programs on this machine, in folders that a container can change. Only this machine's
  // own users submit a working tree, and the real checkout could not take one.
  const bool takes_working_tree = &builtin == &builtin_checkout() && !job_.working_tree.empty();
  if (supplies_.settings.containers.is_required && !takes_working_tree)
    co_return "require_job_container allows nothing outside the container";

  auto evaluator = step.evaluator();
  const auto given = co_await evaluator.strings(step.definition.inputs);
  if (!given) co_return "";  // That is reported when it runs.
  const auto scope = step.view.scope();
  const Adapter adapter(*this, step);
  StringMap defaults;
  for (const auto& input : builtin.inputs) {
    const auto evaluated = expression::evaluate(default_of(adapter, builtin, input), scope);
    defaults.set(input.name, evaluated ? evaluated->to_string() : "");
  }
  const StepTools tools(step, supplies_);
  const auto objection =
      co_await objection_to_step(adapter, tools.context(), builtin, *given, defaults);
  const auto names = [&](std::string_view input) { return !given->get(input).empty(); };
  if (!objection.empty() && takes_working_tree && !names("repository") && !names("ref") &&
      !names("github-server-url"))
    step.log.warning("The real actions/checkout takes the server's copy, not the working tree.");
  co_return objection;
}

Task<Result<>> BuiltinActions::prepare_for_real(ActiveStep& step,
                                                const ActionReference& reference) {
  // Other servers and owners have copies of it.
  if (!to_lower(reference.repository).ends_with("/checkout")) co_return success();
  auto evaluator = step.evaluator();
  const auto given = co_await evaluator.strings(step.definition.inputs);
  if (!given) co_return success();  // That is reported when it runs.
  const auto& paths = supplies_.programs.executor().surroundings().paths;
  const auto& workspace = step.places.workspace;
  co_return note_token_in(workspace, workspace / paths.outside(trim(given->get("path"))));
}

Task<Result<Conclusion>> BuiltinActions::run(ActiveStep& step, const Builtin& builtin) {
  auto& place = supplies_.programs.executor();
  if (&builtin == &builtin_checkout()) co_await place.reclaim_workspace(step.log);
  workflow::Action action;
  const Adapter asking(*this, step);
  for (const auto& input : builtin.inputs) {
    const std::string usual(default_of(asking, builtin, input));
    action.inputs.set(input.name, {Template::expression(usual)});
  }
  STOKER_CO_LET(inputs, co_await evaluate_inputs(step, action, builtin.repository));
  print_action_header(step, inputs);
  step.log.info(concat("Using stoker's built-in ", builtin.repository));
  StringMap plain;
  for (const auto& [name, value] : inputs)
    plain.set(name, place.surroundings().paths.outside(trim(value)));
  const BuiltinStep::PostStage work = [&](BuiltinStep& adapter, const fetch::Context& context) {
    return builtin.run(adapter, context, plain);
  };
  co_return co_await carry_out(step, work);
}

}  // namespace stoker::worker
