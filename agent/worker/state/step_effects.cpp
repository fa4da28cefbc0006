#include "agent/worker/state/step_effects.hpp"

#include <algorithm>
#include <utility>

namespace stoker::worker {
namespace {

constexpr std::size_t kMostValueBytes = std::size_t{32} * 1024 * 1024;
constexpr std::size_t kBytesForEntry = 256;  // What a map and its copies spend on each.
// Linux starts no program that has a longer variable.
constexpr std::size_t kLongestPath = std::size_t{128} * 1024;

}  // namespace

StringMap& StepEffects::exported() {
  if (held_back_ != nullptr) return held_back_->environment;
  return job_.environment;
}

Strings& StepEffects::added_paths() {
  return held_back_ != nullptr ? held_back_->added_paths : job_.added_paths;
}

void StepEffects::export_variable(std::string_view name, std::string value) {
  exported().set(name, std::move(value));
}

void StepEffects::add_path(std::string_view folder) {
  added_paths() = with_folders_first({std::string(folder)}, added_paths());
}

Result<> StepEffects::add_listed_paths() {
  if (listed_paths.empty()) return success();
  std::ranges::reverse(listed_paths);
  auto folders = with_folders_first(std::exchange(listed_paths, {}), added_paths());
  std::size_t length = 0;
  for (const auto& folder : folders) length += folder.size() + 1;
  if (length > kLongestPath) {
    return input_error("The job has added more than 128 KiB to PATH",
                       "No program could start with that. Add fewer folders.");
  }
  added_paths() = std::move(folders);
  return success();
}

Result<> StepEffects::keep(StringMap& map, std::string_view name, std::string_view value) {
  const auto* earlier = map.find(name);
  const auto growth = earlier == nullptr ? name.size() + value.size() + kBytesForEntry
                                         : value.size() - std::min(value.size(), earlier->size());
  if (job_.bytes_kept_for_values + growth > kMostValueBytes) {
    return input_error("The job's steps have set more than 32 MiB of outputs, variables and state",
                       "Pass large values in a file.");
  }
  job_.bytes_kept_for_values += growth;
  if (&map == &unread_state_ || &map == &outputs) passing_bytes_ += growth;
  map.set(name, std::string(value));
  return success();
}

void StepEffects::discard_outputs() {
  outputs = {};
  unread_state_ = {};
  job_.bytes_kept_for_values -= std::exchange(passing_bytes_, 0);
}

void StepEffects::record(Object& steps, std::string_view id, Value entry) {
  if (held_back_ != nullptr) {
    held_back_->record = std::move(entry);
  } else {
    steps.set(id, std::move(entry));
  }
}

void StepEffects::reveal(Object& steps, std::string_view id) {
  if (held_back_ == nullptr) return;
  job_.environment.set_all(held_back_->environment);
  job_.added_paths = with_folders_first(held_back_->added_paths, job_.added_paths);
  if (held_back_->record.truthy()) steps.set(id, held_back_->record);
}

bool is_blocked_variable(std::string_view name) {
  return equals_ignoring_case(name, "NODE_OPTIONS");
}

}  // namespace stoker::worker
