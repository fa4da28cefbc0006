#pragma once

#include "agent/fetch/supplier.hpp"
#include "agent/journal/reader.hpp"
#include "agent/worker/job/hook_runner.hpp"
#include "agent/worker/state/job_folders.hpp"
#include "platform/loopback_port.hpp"

namespace stoker::worker {

// What a machine other than the real one adds to a job. Each may be empty.
struct Extras {
  Strings set_up_notes;  // Lines for "Set up job".
  // Those that are not in this process's tree.
  std::function<Task<>(executor::Log&)> end_other_orphans;
  // In "Complete job", once orphans are ended. An error fails the job.
  std::function<Task<Result<>>(executor::Log&)> on_completion;
  // After that, side by side with the executor's teardown.
  std::function<Task<>(executor::Log&)> close_other_caches;
  // What to add to the explanation of a failure, given the end of the failed step's log.
  std::function<std::string(std::string_view)> advice_for;
};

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
  SpareRoom& spare_room;
  // The job's own journal, open already, to be read back for its diagnosis.
  journal::Reader log;
  journal::EventReader events;
  std::optional<journal::Reader> last_success;  // The log of the last time that it passed.
  Extras extras;
  Gateway* gateway = nullptr;                       // In a fresh machine.
  std::optional<platform::LoopbackPort> hold_port;  // If a step that fails is held.
};

}  // namespace stoker::worker
