#pragma once

#include <map>

#include "agent/journal/reader.hpp"
#include "agent/journal/step_tracker.hpp"

namespace stoker::queue::gitea {

// A stretch of a task's log.
struct Section {
  std::string heading;
  std::string time;  // The heading's.
  std::optional<journal::JobFolder> journal;
  bool is_complete = false;
};

struct StepState {
  std::string started_at;
  std::string stopped_at;
  std::optional<Conclusion> conclusion;
  std::int64_t first_row = 0;
  std::int64_t rows = 0;

  bool operator==(const StepState&) const = default;
};

// By their position in the payload.
using StepStates = std::map<std::size_t, StepState>;

// For the last update, of a task with `count` steps and `rows` rows: every step has a conclusion.
StepStates at_end(StepStates steps, std::size_t count, std::int64_t rows);

struct Row {
  std::string_view time;
  std::string_view content;
  bool continues = false;  // The row before it, in a line that is too long for one.

  // As UpdateLog takes it.
  [[nodiscard]] std::string json() const;
};

// Reads a task's journals as the server's rows. The same journals always give the same rows, so the
// number that the server has stored is the only cursor there is.
class TaskLog {
 public:
  // The server cuts a longer one in silence.
  static constexpr std::size_t kLongestRow = 65'000;

  // The server's limit for the summaries of one job together.
  static constexpr std::size_t kMostSummaryBytes = std::size_t{1024} * 1024;

  // `sections` may grow.
  explicit TaskLog(const std::vector<Section>& sections) : sections_(&sections) {}

  // Valid until the next call. Nothing if there is no more for now.
  Result<std::optional<Row>> next();

  // All as far as it has been read.
  [[nodiscard]] std::int64_t rows() const { return rows_; }
  [[nodiscard]] const StepStates& steps() const { return steps_; }
  // By the position of their steps. Those that went beyond the limit are left out.
  [[nodiscard]] const std::map<std::size_t, std::string>& summaries() const { return summaries_; }
  [[nodiscard]] bool lacks_summaries() const { return lacks_summaries_; }

 private:
  struct Journal {
    journal::Reader log;
    journal::EventReader events;
    std::optional<journal::Event> ahead;
    journal::StepTracker tracker;
    std::map<int, std::size_t> positions;  // By the journal's numbers.
  };

  Row take_row();
  Result<bool> read_journal(const journal::JobFolder& folder);
  void apply(journal::Event event);
  void keep(const journal::Summarized& summary);

  const std::vector<Section>* sections_;
  std::size_t section_ = 0;
  bool has_entered_ = false;
  std::optional<Journal> journal_;

  std::string_view lines_;  // Read, and not yet given out.
  bool is_inside_line_ = false;
  std::string time_;
  std::string heading_;

  std::int64_t rows_ = 0;
  StepStates steps_;
  std::optional<std::size_t> speaker_;

  std::map<std::size_t, std::string> summaries_;
  std::size_t summary_bytes_ = 0;
  bool lacks_summaries_ = false;
};

}  // namespace stoker::queue::gitea
