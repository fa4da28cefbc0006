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
  std::uint64_t log_begin = 0;
  std::uint64_t log_end = 0;  // Known once there is a conclusion.
  std::vector<Annotation> annotations;
  std::string summary;

  [[nodiscard]] bool has_begun() const { return !started_at.empty(); }
};

// What a job's journal says so far. A later daemon that reads it afresh arrives at the same.
class JobProgress {
 public:
  JobProgress(const journal::JobFolder& folder, std::string job_id)
      : log_(folder.log()), events_(folder.events()), job_id_(std::move(job_id)) {}

  // Both give the numbers of the steps that have changed.
  Result<std::vector<int>> catch_up();
  // For when nothing more will be written: a step that has not ended has failed or was skipped.
  std::vector<int> close();

  [[nodiscard]] const Path& log() const { return log_; }
  // Every byte before this belongs to a step that is known here.
  [[nodiscard]] std::uint64_t log_size() const { return log_size_; }
  [[nodiscard]] std::uint64_t end_of(const StepProgress& step) const {
    return step.conclusion ? step.log_end : std::max(log_size_, step.log_begin);
  }
  [[nodiscard]] bool is_closed() const { return closed_; }
  [[nodiscard]] std::int64_t events_read() const { return events_read_; }

  std::map<int, StepProgress>& steps() { return steps_; }
  // The numbers of those that have begun, in the order of the log.
  [[nodiscard]] const std::vector<int>& begun() const { return begun_; }

 private:
  StepProgress& step(int number);
  std::optional<int> apply(journal::Event event);

  Path log_;
  journal::Reader events_;
  std::string job_id_;
  std::map<int, StepProgress> steps_;
  std::vector<int> begun_;
  std::uint64_t log_size_ = 0;
  std::int64_t events_read_ = 0;
  bool closed_ = false;
};

}  // namespace stoker::queue::github
