#include "agent/workflow/planner.hpp"

#include <algorithm>
#include <set>

#include "agent/workflow/call_arguments.hpp"
#include "agent/workflow/instances.hpp"
#include "common/suggestion.hpp"

namespace stoker::workflow {
namespace {

// Matrices of calls multiply, and each level can hold 256.
constexpr std::size_t kMostJobsInRun = 10'000;

// How a job with all its instances, or a whole workflow, has ended so far.
struct Outcome {
  bool ended = true;
  Conclusion conclusion = Conclusion::skipped;
  Object outputs;
  // Over this job and all that it needs, directly or not.
  expression::Status lineage;

  void add(const Outcome& part) {
    ended = ended && part.ended;
    // Where one part failed, the others were cancelled because of it.
    const bool failed = conclusion == Conclusion::failure || part.conclusion == Conclusion::failure;
    conclusion = failed ? Conclusion::failure : worse_of(conclusion, part.conclusion);
    for (const auto& [name, value] : part.outputs) {
      if (value.truthy() || !outputs.contains(name)) outputs.set(name, value);
    }
  }

  [[nodiscard]] Value as_context() const {
    return Object{{"result", name_of(conclusion)}, {"outputs", outputs}};
  }
};

// One use of a workflow: the submitted one, or a call.
struct Frame {
  const WorkflowSet::Member* member;
  std::string key_prefix;
  std::string id_prefix;
  std::string name_prefix;
  Object contexts;  // github, inputs and vars.
  Value secrets;
  std::string cancellation;  // Why its jobs are to be cancelled, if they are.
};

std::set<std::string> with_its_needs(const Workflow& workflow, const std::string& id) {
  std::set<std::string> wanted{id};
  for (auto job = workflow.jobs.rbegin(); job != workflow.jobs.rend(); ++job) {
    if (wanted.contains(job->id)) wanted.insert(job->needs.begin(), job->needs.end());
  }
  return wanted;
}

// Only where the first plan shows every matrix there will be.
Result<> check_matrix_keys(const StringMap& wanted, const Workflow& workflow, const Plan& plan) {
  const auto comes_later = [](const JobDefinition& job) {
    return job.called() || (!job.needs.empty() && job.body["strategy"]);
  };
  if (std::ranges::any_of(workflow.jobs, comes_later)) return success();
  Object known;
  for (const auto& job : plan.jobs) known.set_all(job.instance.contexts["matrix"].members());
  for (const auto& [key, value] : wanted) {
    if (known.contains(key)) continue;
    return input_error(concat("no job that runs has the matrix key \"", key, '"'),
                       known.empty() ? "Leave --matrix out." : suggest(key, known.keys()));
  }
  return success();
}

}  // namespace

class Planner::Walk {
 public:
  Walk(const Planner& planner, const Progress& progress) : planner_(planner), progress_(progress) {}

  Plan whole() {
    const auto& submission = planner_.submission_;
    const Frame root{.member = &planner_.workflows_.root(),
                     .contexts = {{"github", submission.github},
                                  {"inputs", planner_.inputs_},
                                  {"vars", Value::from_strings(submission.variables)}},
                     .secrets = Value::from_strings(submission.secrets)};
    const auto outcome = walk_workflow(root);
    if (outcome.ended) plan_.conclusion = outcome.conclusion;
    return std::move(plan_);
  }

  [[nodiscard]] const std::optional<Error>& first_error() const { return first_error_; }

 private:
  // The outcome's outputs are the `jobs` context.
  Outcome walk_workflow(const Frame& frame) {
    const auto& workflow = frame.member->workflow;
    const auto& only_job = planner_.submission_.only_job;
    const auto wanted = with_its_needs(workflow, only_job);
    std::map<std::string, Outcome> outcomes;
    Outcome all;
    for (const auto& job : workflow.jobs) {
      if (frame.key_prefix.empty() && !only_job.empty() && !wanted.contains(job.id)) continue;
      const auto& outcome = outcomes[job.id] = walk_job(frame, job, outcomes);
      all.add({outcome.ended, outcome.conclusion, {{job.id, outcome.as_context()}}});
    }
    return all;
  }

  Outcome walk_job(const Frame& frame, const JobDefinition& job,
                   const std::map<std::string, Outcome>& earlier) {
    Object needs;
    expression::Status status;
    for (const auto& id : job.needs) {
      const auto& need = earlier.at(id);
      if (!need.ended) return {.ended = false};
      needs.set(id, need.as_context());
      status = {status.success && need.lineage.success, status.failure || need.lineage.failure,
                status.cancelled || need.lineage.cancelled};
    }
    auto contexts = frame.contexts;
    contexts.set("needs", std::move(needs));
    auto outcome = walk_instances(frame, job, {.contexts = contexts, .status = status});
    outcome.lineage = {status.success && outcome.conclusion == Conclusion::success,
                       status.failure || outcome.conclusion == Conclusion::failure,
                       status.cancelled || outcome.conclusion == Conclusion::cancelled};
    return outcome;
  }

  Outcome walk_instances(const Frame& frame, const JobDefinition& job,
                         const expression::Scope& scope) {
    const auto& written_name = job.body["name"].text();
    PlannedJob whole{
        .key = frame.key_prefix + job.id,
        .id = frame.id_prefix + job.id,
        .instance = {.owner = frame.member,
                     .definition = &job,
                     .is_called = !frame.key_prefix.empty(),
                     .name = frame.name_prefix + (written_name.empty() ? job.id : written_name),
                     .secrets = frame.secrets}};
    const auto wanted = job.condition.evaluate(scope);
    if (!wanted) return refuse(whole, wanted.error());
    if (!wanted->truthy()) {
      const bool needs_held = scope.status && scope.status->success;
      return decide(
          whole, Conclusion::skipped,
          needs_held ? "Its condition is false." : "A job that it needs did not succeed.");
    }
    const auto strategy = evaluate_strategy(job, scope.contexts);
    if (!strategy) return refuse(whole, strategy.error());

    // Which instance has failed is known only after a walk, and it bears on those before it.
    const auto planned_before = plan_.jobs.size();
    auto outcome = walk_rows(frame, whole, *strategy, frame.cancellation);
    if (strategy->has_matrix && strategy->fail_fast && outcome.conclusion == Conclusion::failure &&
        frame.cancellation.empty()) {
      plan_.jobs.resize(planned_before);
      outcome = walk_rows(
          frame, whole, *strategy,
          concat("Another job of the matrix \"", job.id, "\" failed, and fail-fast is on."));
    }
    return outcome;
  }

  [[nodiscard]] bool is_selected(const Strategy::Row& row) const {
    const auto& matrix = row.contexts["matrix"].members();
    return std::ranges::all_of(planner_.submission_.only_matrix, [&](const auto& wanted) {
      const auto* value = matrix.find(wanted.first);
      return value == nullptr || value->to_string() == wanted.second;
    });
  }

  Outcome walk_rows(const Frame& frame, const PlannedJob& whole, const Strategy& strategy,
                    const std::string& cancellation) {
    Outcome all;
    std::size_t under_way = 0;
    for (std::size_t i = 0; i < strategy.rows.size(); ++i) {
      const auto& row = strategy.rows[i];
      if (!is_selected(row)) continue;
      // Rows start in order, so all that have started come before this point.
      if (under_way >= strategy.max_parallel && cancellation.empty()) break;
      auto job = whole;
      if (strategy.has_matrix) job.key += concat("#", i);
      job.instance.name = frame.name_prefix + row.name;
      job.instance.contexts = row.contexts;
      const auto outcome = job.instance.definition->called() ? walk_call(frame, job, cancellation)
                                                             : schedule(job, cancellation);
      if (!outcome.ended) ++under_way;
      all.add(outcome);
    }
    return all;
  }

  Outcome schedule(PlannedJob& job, const std::string& cancellation) {
    const auto terms = evaluate_terms(*job.instance.definition, job.instance.contexts.members());
    if (!terms) return refuse(job, terms.error());
    if (!terms->os.empty() && terms->os != planner_.runner_os_) {
      return decide(
          job, Conclusion::skipped,
          concat("It runs on ", terms->os, ", and this machine runs ", planner_.runner_os_, "."));
    }
    job.instance.timeout = terms->timeout;
    auto outcome =
        cancellation.empty() ? add(job) : decide(job, Conclusion::cancelled, cancellation);
    if (terms->may_fail && outcome.conclusion == Conclusion::failure) {
      outcome.conclusion = Conclusion::success;
    }
    return outcome;
  }

  Result<Frame> frame_for_call(const Frame& caller, const PlannedJob& job) const {
    const auto& definition = *job.instance.definition;
    Frame frame{.member = &planner_.workflows_.called_by(*caller.member, definition),
                .key_prefix = job.key + "/",
                .id_prefix = job.id + "/",
                .name_prefix = job.instance.name + " / ",
                .contexts = caller.contexts,
                .secrets = caller.secrets};
    expression::Scope scope{job.instance.contexts.members()};
    STOKER_LET(given, definition.body["with"].evaluate(scope));
    const auto& declared = frame.member->workflow.document["on"]["workflow_call"]["inputs"];
    STOKER_LET(inputs, resolve_inputs(declared, given.members(), {caller.contexts}));
    frame.contexts.set("inputs", std::move(inputs));
    if (definition.body["secrets"].text() != "inherit") {
      scope.contexts.set("secrets", caller.secrets);
      STOKER_LET(passed, definition.body["secrets"].evaluate_strings(scope));
      if (const auto* token = caller.secrets.members().find("GITHUB_TOKEN")) {
        passed.set("GITHUB_TOKEN", token->to_string());
      }
      frame.secrets = Value::from_strings(passed);
    }
    return frame;
  }

  Outcome walk_call(const Frame& caller, PlannedJob& job, const std::string& cancellation) {
    if (plan_.jobs.size() >= kMostJobsInRun) {
      return refuse(job, input_error(concat("the run has more than ", kMostJobsInRun, " jobs"),
                                     "Make its matrices smaller."));
    }
    auto frame = frame_for_call(caller, job);
    if (!frame) return refuse(job, frame.error());
    frame->cancellation = cancellation;
    auto outcome = walk_workflow(*frame);
    frame->contexts.set("jobs", std::exchange(outcome.outputs, {}));
    if (!outcome.ended) return outcome;

    const auto& called = frame->member->workflow;
    for (const auto& [name, output] : called.document["on"]["workflow_call"]["outputs"].entries()) {
      const auto value = output["value"].evaluate_string({frame->contexts});
      if (!value) return refuse(job, called.locate(value.error()));
      outcome.outputs.set(name.text(), *value);
    }
    return outcome;
  }

  Outcome refuse(PlannedJob& job, const Error& error) {
    const auto located =
        job.instance.owner->workflow.locate(error.at(job.instance.definition->body.position));
    if (!first_error_) first_error_ = located;
    return decide(job, Conclusion::failure, located.one_line());
  }

  Outcome decide(PlannedJob& job, Conclusion conclusion, std::string reason) {
    job.verdict = {.conclusion = conclusion, .reason = std::move(reason)};
    return add(job);
  }

  // A job that has been started ends as it ends, whatever the verdict.
  Outcome add(const PlannedJob& job) {
    plan_.jobs.push_back(job);
    const auto known = progress_.find(job.key);
    const auto& result = known != progress_.end() ? known->second : job.verdict;
    if (!result) return {.ended = false};
    return {.conclusion = result->conclusion,
            .outputs = Value::from_strings(result->outputs).members()};
  }

  const Planner& planner_;
  const Progress& progress_;
  Plan plan_;
  std::optional<Error> first_error_;
};

Result<Planner> Planner::create(Submission submission, std::string_view runner_os) {
  STOKER_LET(workflows, WorkflowSet::restore(submission.files));
  const auto& root = workflows.root().workflow;
  Strings ids;
  for (const auto& job : root.jobs) ids.push_back(job.id);
  if (!submission.only_job.empty() && std::ranges::find(ids, submission.only_job) == ids.end()) {
    return root.locate(input_error(concat("the workflow has no job \"", submission.only_job, '"'),
                                   suggest(submission.only_job, ids)));
  }

  const auto& declared = root.document["on"][submission.github["event_name"].to_string()]["inputs"];
  const expression::Scope scope{{{"github", submission.github},
                                 {"inputs", Object()},
                                 {"vars", Value::from_strings(submission.variables)}}};
  const auto inputs =
      resolve_inputs(declared, Value::from_strings(submission.inputs).members(), scope);
  if (!inputs) return root.locate(inputs.error().at(declared.position));

  Planner planner;
  planner.submission_ = std::move(submission);
  planner.workflows_ = std::move(workflows);
  planner.runner_os_ = runner_os;
  planner.inputs_ = *inputs;

  const Progress none;
  Walk first(planner, none);
  const auto plan = first.whole();
  if (const auto& error = first.first_error()) return *error;
  if (plan.jobs.empty()) {
    return input_error("no job has the matrix values that were asked for", "Check --matrix.");
  }
  STOKER_TRY(
      check_matrix_keys(planner.submission_.only_matrix, planner.workflows_.root().workflow, plan));
  return planner;
}

Plan Planner::plan(const Progress& progress) const {
  return Walk(*this, progress).whole();
}

}  // namespace stoker::workflow
