#include "agent/worker/state/step_effects.hpp"

#include <utility>

namespace stoker::worker {

void StepEffects::export_variable(std::string_view name, std::string value) {
  if (held_back_ != nullptr) {
    held_back_->environment.set(name, std::move(value));
  } else {
    job_.environment.set(name, std::move(value));
  }
}

void StepEffects::add_path(std::string_view folder) {
  if (held_back_ != nullptr) {
    held_back_->added_paths.emplace_back(folder);
  } else {
    job_.add_path(folder);
  }
}

void StepEffects::record(Object& steps, std::string_view id, Value entry) {
  if (held_back_ != nullptr) {
    held_back_->record = std::move(entry);
  } else {
    steps.set(id, std::move(entry));
  }
}

void StepEffects::reveal(Object& steps, std::string_view id) {
  const auto* held = std::exchange(held_back_, nullptr);
  if (held == nullptr) return;
  for (const auto& [name, value] : held->environment) export_variable(name, value);
  for (const auto& folder : held->added_paths) add_path(folder);
  if (held->record.truthy()) record(steps, id, held->record);
}

bool is_blocked_variable(std::string_view name) {
  return equals_ignoring_case(name, "NODE_OPTIONS");
}

}  // namespace stoker::worker
