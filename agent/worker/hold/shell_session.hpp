#pragma once

#include "agent/worker/hold/channel.hpp"
#include "agent/worker/hold/hold_request.hpp"
#include "agent/worker/step/step_programs.hpp"
#include "common/async/task_group.hpp"
#include "platform/attached_process.hpp"

namespace stoker::worker {

// Runs a caller's shell or command where a step has failed. Nothing of it reaches the job's log.
class ShellSession {
 public:
  // It ends when the caller leaves, or `stop` says so. `last_typed` follows the caller's keys.
  ShellSession(EventLoop& loop, Channel& caller, StopToken& stop, Deadline& last_typed)
      : caller_(caller), last_typed_(last_typed), tasks_(loop, &stop) {}

  // Gives the exit code.
  Task<Result<int>> run(const HoldRequest& request, const ActiveStep& step, StepPrograms& programs);

 private:
  Task<> follow_caller();
  void pass_on(platform::Stream stream, std::string_view bytes);
  Task<> let_caller_catch_up();

  Channel& caller_;
  Deadline& last_typed_;
  platform::UserLink user_;
  TaskGroup tasks_;
};

}  // namespace stoker::worker
