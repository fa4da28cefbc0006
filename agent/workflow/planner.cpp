#include "agent/workflow/planner.hpp"

#include <algorithm>

#include "agent/workflow/call_arguments.hpp"
#include "agent/workflow/run/run_tree.hpp"
#include "common/text/suggestion.hpp"

namespace stoker::workflow {
namespace {

// Such a job is in the first stage if those others are skipped.
bool follows_others(const PlannedJob& job, const Workflow& workflow) {
  const auto outermost =
      std::ranges::find(workflow.jobs, split(job.id, '/').front(), &JobDefinition::id);
  return !job.instance.definition->needs.empty() || !outermost->needs.empty();
}

Result<> check_chosen(const ChosenJobs& chosen, const Workflow& workflow) {
  Strings ids;
  for (const auto& job : workflow.jobs) ids.push_back(job.id);
  for (const auto& job : chosen) {
    if (std::ranges::count(ids, split(job.id, '/').front()) > 0) continue;
    return workflow.locate(
        input_error(concat("the workflow has no job \"", job.id, '"'), suggest(job.id, ids)));
  }
  return success();
}

Result<Frame> root_frame(const Submission& submission, const WorkflowSet::Member& root) {
  const auto& trigger = root.workflow.document["on"][submission.github["event_name"].to_string()];
  Object contexts{{"github", submission.github},
                  {"inputs", Object()},
                  {"vars", Value::from_strings(submission.variables)}};
  const auto inputs =
      resolve_inputs(trigger["inputs"], Value::from_strings(submission.inputs).members(),
                     {contexts}, Typing::loose);
  if (!inputs) return root.workflow.locate(inputs.error().at(trigger["inputs"].position));
  contexts.set("inputs", *inputs);
  Frame frame{.member = &root,
              .contexts = std::move(contexts),
              .secrets = Value::from_strings(submission.secrets)};
  STOKER_TRY(frame.evaluate_claim());
  return frame;
}

}  // namespace

Strings Changes::keys() const {
  auto all = released_claims;
  for (const auto& job : jobs) all.push_back(job.key);
  for (const auto& claim : claims) all.push_back(claim.key);
  return all;
}

void record_unopposed(const Changes& changes, Progress& progress) {
  for (const auto& job : changes.jobs) progress.jobs[job.key] = job.verdict;
  for (const auto& claim : changes.claims) progress.claims[claim.key].admitted = true;
  for (const auto& key : changes.released_claims) progress.claims[key].released = true;
}

struct Planner::State {
  RunInputs inputs;
  Frame root;
  std::unique_ptr<RunTree> tree;
};

Planner::Planner(std::unique_ptr<State> state) : state_(std::move(state)) {}
Planner::Planner(Planner&&) noexcept = default;
Planner& Planner::operator=(Planner&&) noexcept = default;
Planner::~Planner() = default;

Result<Planner> Planner::resume(Submission submission, std::string_view runner_os) {
  STOKER_LET(workflows, WorkflowSet::restore(submission.files, !submission.choice.jobs.empty()));
  auto state = std::make_unique<State>();
  state->inputs = {std::move(submission), std::move(workflows), std::string(runner_os)};
  const auto& inputs = state->inputs;
  const auto& root = inputs.workflows.root();
  STOKER_TRY(check_chosen(inputs.submission.choice.jobs, root.workflow));
  STOKER_LET(frame, root_frame(inputs.submission, root));
  state->root = std::move(frame);
  state->tree = std::make_unique<RunTree>(inputs, state->root);
  return Planner(std::move(state));
}

Result<Planner> Planner::create(Submission submission, std::string_view runner_os) {
  STOKER_LET(planner, resume(std::move(submission), runner_os));
  const auto& inputs = planner.state_->inputs;
  const auto& root = inputs.workflows.root();
  const auto first_stage = planner.rehearse(1, nullptr);
  for (const auto& first : first_stage) {
    if (first.job.error && !follows_others(first.job, root.workflow)) return *first.job.error;
  }
  if (first_stage.empty())
    return input_error("no job has the matrix values that were asked for", "Check --matrix.");
  return std::move(planner);
}

Changes Planner::advance(const Progress& progress, const Strings& changed) {
  return state_->tree->advance(progress, changed);
}

Changes Planner::advance(const Progress& progress) {
  Strings all;
  for (const auto& job : progress.jobs) all.push_back(job.first);
  for (const auto& claim : progress.claims) all.push_back(claim.first);
  return advance(progress, all);
}

Result<Job> Planner::build(const std::string& key) const {
  const auto* instance = state_->tree->find(key);
  if (instance == nullptr) return input_error("the job is not in its run's plan");
  return build_job(*instance, submission());
}

const Submission& Planner::submission() const {
  return state_->inputs.submission;
}

std::vector<Planner::Expected> Planner::rehearse(int stages, std::vector<Rows>* matrices) const {
  RunTree tree(state_->inputs, state_->root, matrices);
  Progress progress;
  Strings changed;
  std::vector<Expected> expected;
  for (int stage = 1; stage <= stages; ++stage) {
    const auto before = expected.size();
    for (auto changes = tree.advance(progress, changed); !changes.empty();
         changes = tree.advance(progress, changed)) {
      record_unopposed(changes, progress);
      changed = changes.keys();
      for (auto& job : changes.jobs) {
        // With the outputs that it lacks here, it may well run.
        if (job.error) progress.jobs[job.key].reset();
        if (!job.held || job.verdict) expected.push_back({stage, std::move(job)});
      }
    }
    if (expected.size() == before) break;
    changed.clear();
    for (auto i = before; i < expected.size(); ++i) {
      changed.push_back(expected[i].job.key);
      auto& result = progress.jobs[expected[i].job.key];
      if (!result) result = {.conclusion = Conclusion::success};
    }
  }
  return expected;
}

}  // namespace stoker::workflow
