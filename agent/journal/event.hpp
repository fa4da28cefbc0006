#pragma once

#include <optional>
#include <string>
#include <variant>

#include "agent/job/result.hpp"

namespace stoker::journal {

struct StepBegan {
  int step = 0;
  std::string name;
};

struct StepEnded {
  int step = 0;
  std::string name;  // It may have been evaluated since the step began.
  Conclusion conclusion = Conclusion::failure;
};

struct Annotated {
  int step = 0;
  Annotation annotation;
};

struct Summarized {
  int step = 0;
  std::string markdown;
};

// Always the last event, and nothing is logged after it.
struct JobEnded {
  JobResult result;
};

using Happening = std::variant<StepBegan, StepEnded, Annotated, Summarized, JobEnded>;

struct Event {
  std::string time;
  // The size of the log at that moment. A step's log lies between the offsets of its two events.
  std::uint64_t log_offset = 0;
  Happening what;
};

// One line of JSON, without its ending.
std::string encode(const Event& event);
// Nothing if the line is torn or of a kind that this version does not know.
std::optional<Event> decode_event(std::string_view line);

}  // namespace stoker::journal
