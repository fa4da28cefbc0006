#pragma once

#include "agent/executor/executor.hpp"
#include "agent/worker/state/job_contexts.hpp"
#include "agent/worker/state/job_state.hpp"
#include "agent/worker/state/spare_room.hpp"

namespace stoker::worker {

using PlacesSource = std::function<Result<executor::Places>()>;

// Makes a job's folders, and tells the executor and the contexts where they are.
class JobFolders {
 public:
  JobFolders(PlacesSource source, executor::Executor& executor, JobContexts& contexts,
             SpareRoom& spare_room)
      : source_(std::move(source)),
        executor_(executor),
        contexts_(contexts),
        spare_room_(spare_room) {}

  Result<> prepare();
  // Empty until then.
  [[nodiscard]] const executor::Places& places() const { return places_; }
  SpareRoom& spare_room() { return spare_room_; }

  // Goes on in an empty workspace, because this one holds something that cannot be removed.
  Result<> move_to_fresh_workspace(Environment& environment);
  // Before each step: mends what an earlier one has deleted or changed.
  [[nodiscard]] Result<> restore_temp() const;

 private:
  PlacesSource source_;
  executor::Executor& executor_;
  JobContexts& contexts_;
  SpareRoom& spare_room_;
  executor::Places places_;
  std::string event_json_;
};

}  // namespace stoker::worker
