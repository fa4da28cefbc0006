#pragma once

#include <optional>
#include <string>
#include <variant>

#include "agent/job/result.hpp"
#include "platform/usage.hpp"

namespace stoker::journal {

// A step that is yet to come.
struct StepPlanned {
  int step = 0;
  std::string name;
  std::string key;  // Step::key, for the main stage of one of the job's own steps.
  bool is_background = false;
};

// A workflow may give a step any name, so nothing may be concluded from that.
enum class StepKind : std::uint8_t {
  unstated,  // By version 0.1.
  workflow,
  set_up,
  job_started_hook,
  job_completed_hook,
  recovery,
  other,  // Of the runner's own.
};

struct StepBegan {
  int step = 0;
  std::string name;
  StepKind kind = StepKind::unstated;
};

// The log is that step's again. Only steps that run side by side need this.
struct StepResumed {
  int step = 0;
};

struct StepEnded {
  int step = 0;
  std::string name;  // It may have been evaluated since the step began.
  Conclusion conclusion = Conclusion::failure;
  platform::Usage usage;
};

struct Annotated {
  int step = 0;
  Annotation annotation;
};

struct Summarized {
  int step = 0;
  std::string markdown;
};

// The step has failed, and waits for its user. It comes again when the hold is made longer.
struct StepHeld {
  int step = 0;
  std::string name;
  Duration limit{};  // From now.
  // Where the worker listens on 127.0.0.1, and what it asks of a caller. The key ends with the
  // hold.
  std::uint16_t port = 0;
  std::string key;
};

struct StepReleased {
  int step = 0;
  Duration uncounted{};  // What the job's time limit has been put off by.
};

// Always the last event, and nothing is logged after it.
struct JobEnded {
  JobResult result;
};

using Happening = std::variant<StepBegan, StepEnded, Annotated, Summarized, JobEnded, StepPlanned,
                               StepResumed, StepHeld, StepReleased>;

struct Event {
  std::string time;
  // The size of the log at that moment. From where a step begins or resumes, the log is that
  // step's.
  std::uint64_t log_offset = 0;
  Happening what;
};

// One line of JSON, without its ending.
std::string encode(const Event& event);
// Nothing if the line is torn or of a kind that this version does not know.
std::optional<Event> decode_event(std::string_view line);

}  // namespace stoker::journal
