#include "agent/worker/step/step_view.hpp"

#include "agent/job/action_reference.hpp"

namespace stoker::worker {

Conclusion JobView::status() const {
  if (cancellation.requested()) return Conclusion::cancelled;
  return state.failed ? Conclusion::failure : Conclusion::success;
}

// Inside a composite action, success() and failure() speak of that action alone.
Conclusion StepView::status() const {
  if (stage_ != Stage::main || !frame_.is_composite()) return job_.status();
  if (job_.cancellation.requested() && !frame_.began_cancelled) return Conclusion::cancelled;
  return frame_.failed ? Conclusion::failure : Conclusion::success;
}

Object StepView::github_context() const {
  auto github = job_.contexts.get("github").members();
  github.set("action", frame_.is_composite() ? frame_.outer_id : step_.id);
  // A composite action's scripts see that action's.
  const auto& uses = step_.script ? frame_.uses : step_.uses;
  const auto reference = uses.empty() ? ActionReference() : parse_action_reference(uses);
  github.set("action_repository", reference ? reference->repository : "");
  github.set("action_ref", reference ? reference->ref : "");
  if (frame_.is_composite()) {
    github.set("action_path", frame_.action_path.string());
    const auto own_status = frame_.failed ? Conclusion::failure : Conclusion::success;
    github.set("action_status", name_of(stage_ == Stage::main ? status() : own_status));
  }
  for (const auto& file : kCommandFiles) github.set(file.key, files_.path_of(file.key).string());
  return github;
}

expression::Scope StepView::scope() const {
  auto contexts = job_.contexts.all(declared_environment(), job_.status());
  contexts.set("github", github_context());
  contexts.set("steps", Value(frame_.steps));
  if (frame_.is_composite()) contexts.set("inputs", frame_.inputs);
  const auto so_far = status();
  return {std::move(contexts), nullptr,
          expression::Status{so_far == Conclusion::success, so_far == Conclusion::failure,
                             job_.cancellation.requested()}};
}

}  // namespace stoker::worker
