#pragma once

#include <cstdint>
#include <memory>

#include "agent/journal/event.hpp"
#include "agent/worker/hold/channel.hpp"
#include "agent/worker/hold/hold_request.hpp"

namespace stoker::cli {

// Talks to the worker of a job that is held. No daemon comes between, so one may restart meanwhile.
class HoldClient {
 public:
  HoldClient(EventLoop& loop, journal::StepHeld hold, StopToken& stop)
      : loop_(loop), hold_(std::move(hold)), stop_(stop) {}

  // Lends it this process's streams, and gives its exit code. An empty command is a shell.
  Task<Result<int>> shell(Strings command);
  // Whether to print what was taken in, which the job's log says too.
  enum class Notes : std::uint8_t { printed, left_to_the_log };
  Task<Result<int>> retry(Notes notes = Notes::printed);
  Task<Result<int>> go_on();

 private:
  Task<Result<>> ask(worker::HoldRequest request);
  Task<Result<int>> decide(worker::HoldRequest::Wish wish);
  Task<Result<int>> show_answer();
  Task<> pass_input(bool is_terminal, StopToken& stop);

  EventLoop& loop_;
  journal::StepHeld hold_;
  StopToken& stop_;
  std::unique_ptr<worker::Channel> channel_;
  bool is_quiet_ = false;
};

// Whether standard input and output are both a terminal, and ours to use.
bool is_at_terminal();

}  // namespace stoker::cli
