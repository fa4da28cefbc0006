#pragma once

#include <map>

#include "agent/journal/reader.hpp"

namespace stoker::queue::github {

struct StepProgress {
  int number = 0;
  std::string id;  // GitHub's name for it, or one that we make up.
  std::string name;
  std::string started_at;
  std::string completed_at;
  std::optional<Conclusion> conclusion;
  bool is_background = false;
  std::uint64_t log_size = 0;  // Without the stretch that may still grow.
  std::vector<Annotation> annotations;
  std::vector<std::uint64_t> summaries;  // Where they are among the events.
  std::size_t first_stretch = 0;

  [[nodiscard]] bool has_begun() const { return !started_at.empty(); }
};

// A part of the job's log that is one step's. It ends where the next begins.
struct Stretch {
  int step = 0;  // 0 for none.
  std::uint64_t begin = 0;
};

// What a job's journal says so far. A later daemon that reads it afresh arrives at the same.
class JobProgress {
 public:
  JobProgress(const journal::JobFolder& folder, std::string job_id)
      : folder_(folder), log_(folder.log()), events_(folder), job_id_(std::move(job_id)) {}

  // Both give the numbers of the steps that have changed.
  Result<std::vector<int>> catch_up();
  // For when nothing more will be written: a step that has not ended has failed or was skipped.
  std::vector<int> close();

  [[nodiscard]] const Path& log() const { return log_; }
  // Every byte before this belongs to a step that is known here.
  [[nodiscard]] std::uint64_t log_size() const { return log_size_; }
  [[nodiscard]] std::uint64_t log_size_of(const StepProgress& step) const;
  // No more of it than is needed to exceed `most` bytes.
  [[nodiscard]] Result<std::string> summary_of(const StepProgress& step, std::size_t most) const;
  [[nodiscard]] bool is_closed() const { return closed_; }
  [[nodiscard]] std::int64_t events_read() const { return events_read_; }

  std::map<int, StepProgress>& steps() { return steps_; }
  [[nodiscard]] const std::vector<Stretch>& stretches() const { return stretches_; }
  [[nodiscard]] std::uint64_t end_of_stretch(std::size_t index) const;

 private:
  StepProgress& step(int number);
  void begin_stretch(int number, std::uint64_t offset);
  std::optional<int> apply(journal::Event event, std::uint64_t cursor);

  journal::JobFolder folder_;
  Path log_;
  journal::EventReader events_;
  std::string job_id_;
  std::map<int, StepProgress> steps_;
  std::vector<Stretch> stretches_{{}};
  std::uint64_t log_size_ = 0;
  std::int64_t events_read_ = 0;
  bool closed_ = false;
};

}  // namespace stoker::queue::github
