#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/journal/event.hpp"

namespace stoker::journal {

struct StepState {
  int number = 0;
  std::string name;
  std::string key;  // See StepPlanned.
  StepKind kind = StepKind::workflow;
  bool is_background = false;
  std::string started_at;
  std::string completed_at;
  std::optional<Conclusion> conclusion;
  platform::Usage usage;
  std::vector<Annotation> annotations;
  std::vector<std::uint64_t> summaries;  // The cursors of their events: each can be a megabyte.
  std::size_t first_stretch = 0;         // Once it has begun.
  std::uint64_t log_size = 0;            // Without the last stretch, which may still grow.

  [[nodiscard]] bool has_begun() const { return !started_at.empty(); }
};

// A part of the job's log that is one step's. It ends where the next begins.
struct Stretch {
  int step = 0;  // 0 before the first step, and after one that has ended.
  std::uint64_t begin = 0;
};

struct StepChange {
  enum class Kind : std::uint8_t { planned, began, ended };

  int step = 0;
  Kind kind = Kind::planned;

  bool operator==(const StepChange&) const = default;
};

// Folds a job's events into the states of its steps. It touches no file, and whoever gives it the
// same events arrives at the same.
class StepTracker {
 public:
  // `cursor` is the EventReader's from before it gave the event.
  std::optional<StepChange> apply(Event event, std::uint64_t cursor = 0);
  // For when nothing more will be written: a step that has not ended has failed, or was skipped if
  // it never began. Gives their numbers.
  std::vector<int> close(const std::string& time);

  // By number, also those that are only planned.
  [[nodiscard]] const std::map<int, StepState>& steps() const { return steps_; }
  // The numbers of those that have begun or ended, in that order.
  [[nodiscard]] const std::vector<int>& order() const { return order_; }

  // Never empty. `log_size` is how far the log reached before the events were read.
  [[nodiscard]] const std::vector<Stretch>& stretches() const { return stretches_; }
  [[nodiscard]] std::uint64_t end_of_stretch(std::size_t index, std::uint64_t log_size) const;
  [[nodiscard]] std::uint64_t log_size_of(const StepState& step, std::uint64_t log_size) const;

 private:
  StepState& numbered(int number);
  StepState& reached(int number);
  void begin_stretch(int number, std::uint64_t offset);

  std::map<int, StepState> steps_;
  std::vector<int> order_;
  std::vector<Stretch> stretches_{Stretch()};
};

}  // namespace stoker::journal
