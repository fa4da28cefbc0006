#pragma once

#include <map>

#include "agent/worker/output/command_handler.hpp"
#include "agent/worker/output/problem_matcher.hpp"
#include "platform/process.hpp"

namespace stoker::worker {

// Takes what a step prints, and makes of each line a command, an annotation or a line of the log.
class StepOutput {
 public:
  StepOutput(const OutputSource& source, StepLog& log, StepStop& stop, StepEffects& effects,
             JobState& state)
      : source_(source), log_(log), stop_(stop), commands_(source, log, stop, effects, state) {}

  void feed(platform::Stream stream, std::string_view bytes);
  // For last lines that have no ending.
  void finish();

 private:
  struct MatcherState {
    ProblemMatcher::Progress progress;
    bool given_up = false;
  };

  struct StreamState {
    journal::LineSplitter splitter;
    std::size_t hidden = 0;
    bool begun = false;
    bool dropping_line = false;
    std::map<std::shared_ptr<ProblemMatcher>, MatcherState> matchers;
  };

  void take(StreamState& stream, journal::Line line);
  bool match(StreamState& stream, std::string_view line);
  bool report(const ProblemMatcher::Problem& problem, std::string_view line);

  const OutputSource& source_;
  StepLog& log_;
  const StepStop& stop_;
  CommandHandler commands_;
  std::array<StreamState, 2> streams_;
  std::string defused_;
  std::string plain_;
};

}  // namespace stoker::worker
