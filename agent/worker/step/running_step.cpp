#include "agent/worker/step/running_step.hpp"

#include <algorithm>

#include "agent/job/action_reference.hpp"
#include "agent/worker/step/hash_files.hpp"
#include "common/crypto/crypto.hpp"

namespace stoker::worker {

RunningStep::RunningStep(RunningJob& running_job, std::shared_ptr<Frame> enclosing, Step definition,
                         Stage which, StepLog& step_log)
    : job(running_job),
      frame(std::move(enclosing)),
      step(std::move(definition)),
      stage(which),
      log(step_log),
      site(which == Stage::hook ? host_site() : job.site),
      paths(site->paths()),
      unique_name_(random_uuid()) {}

bool RunningStep::must_stop() {
  if (stopped) return true;
  if (Clock::now() >= deadline) {
    stopped = StopCause::timeout;
  } else if (frame->background && stage == Stage::main) {
    if (frame->background->is_cancelled || job.cancellation.requested())
      stopped = StopCause::cancellation;
  } else if (job.cancellation.requested() &&
             (!outlives_cancellation_ || job.cancellation.forced())) {
    const auto wanted = condition_holds();
    outlives_cancellation_ = wanted && *wanted;
    if (!outlives_cancellation_) stopped = StopCause::cancellation;
  }
  return stopped.has_value();
}

// As under the official runner, the steps inside a background composite action act at once.
Background* RunningStep::held_back() const {
  return stage == Stage::main && !frame->is_composite() ? frame->background.get() : nullptr;
}

void RunningStep::export_variable(std::string_view name, std::string value) {
  auto* background = held_back();
  (background != nullptr ? background->environment : job.state.environment)
      .set(name, std::move(value));
}

void RunningStep::add_path(std::string_view folder) {
  if (auto* background = held_back()) {
    background->added_paths.emplace_back(folder);
  } else {
    job.state.add_path(folder);
  }
}

void RunningStep::record(Value entry) {
  if (auto* background = held_back()) {
    background->record = std::move(entry);
  } else {
    frame->steps->set(step.id, std::move(entry));
  }
}

void RunningStep::reveal() {
  const auto& background = *frame->background;
  job.state.environment.set_all(background.environment);
  for (const auto& folder : background.added_paths) job.state.add_path(folder);
  if (background.record.truthy()) frame->steps->set(step.id, background.record);
}

// Inside a composite action, success() and failure() speak of that action alone.
Conclusion RunningStep::status() const {
  if (stage != Stage::main || !frame->is_composite()) return job.status();
  if (job.cancellation.requested() && !frame->began_cancelled) return Conclusion::cancelled;
  return frame->failed ? Conclusion::failure : Conclusion::success;
}

Object RunningStep::github_context() const {
  auto github = job.context("github").members();
  github.set("action", frame->is_composite() ? frame->outer_id : step.id);
  // A composite action's scripts see that action's.
  const auto& uses = step.script ? frame->uses : step.uses;
  const auto reference = uses.empty() ? ActionReference() : parse_action_reference(uses);
  github.set("action_repository", reference ? reference->repository : "");
  github.set("action_ref", reference ? reference->ref : "");
  if (frame->is_composite()) {
    github.set("action_path", frame->action_path.string());
    github.set("action_status", name_of(status()));
  }
  for (const auto& file : kCommandFiles) github.set(file.key, command_file(file.key).string());
  return github;
}

expression::Scope RunningStep::scope() const {
  auto contexts = job.contexts(declared_environment());
  contexts.set("github", github_context());
  contexts.set("steps", Value(frame->steps));
  if (frame->is_composite()) contexts.set("inputs", frame->inputs);
  const auto hash = [workspace = job.places().workspace](const Strings& arguments) {
    return hash_files(workspace, arguments);
  };
  const auto so_far = status();
  return {std::move(contexts), hash,
          expression::Status{so_far == Conclusion::success, so_far == Conclusion::failure,
                             job.cancellation.requested()}};
}

Result<bool> RunningStep::condition_holds() const {
  if (stage == Stage::hook) return true;  // Only its own time limit ends a hook.
  if (job.cancellation.forced()) return false;
  const auto value = step.condition.evaluate(scope());
  if (!value) return invalid(value.error());
  return value->truthy();
}

Path RunningStep::command_file(std::string_view key) const {
  const auto file = std::ranges::find(kCommandFiles, key, &CommandFile::key);
  return job.places().command_files() / concat(file->prefix, unique_name_);
}

Path RunningStep::temporary_path(std::string_view suffix) const {
  return job.places().temp / concat(unique_name_, suffix);
}

}  // namespace stoker::worker
