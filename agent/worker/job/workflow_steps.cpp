#include "agent/worker/job/workflow_steps.hpp"

namespace stoker::worker {

WorkflowSteps::WorkflowSteps(const Job& job, JobLog& log, StepRunner& runner, StepWork work,
                             BackgroundSteps& background, BackgroundSteps::OnFailure on_failure)
    : job_(job),
      log_(log),
      runner_(runner),
      work_(std::move(work)),
      background_(background),
      on_failure_(std::move(on_failure)) {
  frame_->file = job.file;
}

std::string WorkflowSteps::PlannedStage::name() const {
  return concat(stage == Stage::pre ? "Pre " : "", display_name(definition));
}

std::vector<std::size_t> WorkflowSteps::plan(const ActionLibrary& library) {
  const auto& steps = job_.steps;
  for (std::size_t step = 0; step < steps.size(); ++step) {
    if (auto pre = library.pre_stage_of(steps[step]))
      stages_.push_back({step, Stage::pre, std::move(*pre)});
  }
  for (std::size_t step = 0; step < steps.size(); ++step)
    stages_.push_back({step, Stage::main, steps[step]});
  if (auto wait = closing_wait_for(steps))
    stages_.push_back({steps.size(), Stage::main, std::move(*wait)});

  std::vector<std::size_t> owners;
  owners.reserve(stages_.size());
  for (const auto& planned : stages_) owners.push_back(planned.step);
  return owners;
}

void WorkflowSteps::announce(const Turn& turn) {
  const auto& planned = stages_.at(turn.stage);
  log_.writer.record(journal::StepPlanned{
      turn.number, log_.writer.masker().mask(planned.name()),
      planned.stage == Stage::main ? planned.definition.key : "", planned.is_background()});
}

Object WorkflowSteps::contexts(const Value& github) const {
  auto members = github.members();
  if (!last_action_.empty()) members.set("action", last_action_);
  return {{"steps", Value(frame_->steps)}, {"github", std::move(members)}};
}

void WorkflowSteps::end(StepLog& log, Conclusion conclusion) {
  if (conclusion == Conclusion::failure) on_failure_(log);
  log.end(conclusion);
}

Task<EndedTurn> WorkflowSteps::run_stage(Turn turn) {
  auto& planned = stages_.at(turn.stage);
  const auto& definition = planned.definition;
  planned.log =
      std::make_unique<StepLog>(log_, turn.number, planned.name(), journal::StepKind::workflow);
  EndedTurn ended{turn, Conclusion::skipped};
  frame_->post_stages = &planned.post_stages;
  if (definition.control == Step::Control::none) last_action_ = definition.id;
  if (turn.is_admitted && planned.is_background()) {
    ended.conclusion = co_await background_.start(*frame_, definition, *planned.log, work_);
    co_return ended;
  }
  if (turn.is_admitted) {
    auto work = work_;
    if (definition.control != Step::Control::none)
      work = std::bind_front(&BackgroundSteps::control, &background_);
    const auto tried =
        co_await runner_.run_tries(frame_, definition, planned.stage, *planned.log, work);
    ended.conclusion = tried.conclusion;
  }
  end(*planned.log, ended.conclusion);
  if (!planned.post_stages.empty()) ended.left_post_stage.push_back(turn.stage);
  co_return ended;
}

Task<EndedTurn> WorkflowSteps::end_background(Turn turn) {
  const auto conclusion = co_await background_.finish();
  EndedTurn ended{turn, conclusion};
  for (std::size_t index = 0; index < stages_.size(); ++index) {
    if (stages_[index].is_background() && !stages_[index].post_stages.empty())
      ended.left_post_stage.push_back(index);
  }
  co_return ended;
}

Task<EndedTurn> WorkflowSteps::run_post_stages(Turn turn) {
  const auto& first = stages_.at(turn.stage);
  const auto name = first.stage == Stage::main ? first.log->name() : display_name(first.definition);
  StepLog log(log_, turn.number, "Post " + name, journal::StepKind::workflow);
  std::vector<const PostStage*> due;
  for (const auto& planned : stages_) {
    if (planned.step != first.step) continue;
    for (const auto& post : planned.post_stages) due.insert(due.begin(), &post);
  }

  EndedTurn ended{turn, Conclusion::skipped};
  last_action_ = first.definition.id;
  for (const auto* post : due) {
    const auto tried =
        co_await runner_.run_tries(post->frame, post->definition, Stage::post, log, post->work);
    ended.conclusion = worse_of(ended.conclusion, tried.conclusion);
  }
  end(log, ended.conclusion);
  co_return ended;
}

}  // namespace stoker::worker
