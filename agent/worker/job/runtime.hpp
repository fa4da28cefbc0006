#pragma once

#include "agent/fetch/supplier.hpp"
#include "agent/journal/reader.hpp"
#include "agent/worker/job/hook_runner.hpp"
#include "agent/worker/state/job_folders.hpp"

namespace stoker::worker {

// What a job runs on. The job runner reaches nothing else of the world, but for the files in its
// places and caches, and its own process tree.
struct Runtime {
  EventLoop& loop;
  executor::Executor& executor;
  HookRunner& hooks;
  fetch::Supplier& supplier;
  Environment environment;  // What steps' variables are added to.
  // Makes the job's folders. It is asked again after executor::give_up_on().
  PlacesSource places;
  // The job's own journal, open already, to be read back for its diagnosis.
  journal::Reader log;
  journal::EventReader events;

  // The rest may be left empty.
  Strings set_up_notes;  // Lines for "Set up job".
  // In "Complete job", once orphans are ended and before the temporary folder goes.
  std::function<Task<>(executor::Log&)> on_completion;
  // What to add to the explanation of a failure, if anything.
  std::function<std::string(const Diagnosis&)> advice_for;
};

}  // namespace stoker::worker
