#pragma once

#include <functional>

#include "agent/journal/event.hpp"
#include "agent/journal/job_folder.hpp"
#include "agent/journal/line_splitter.hpp"
#include "agent/journal/masker.hpp"
#include "agent/journal/spool.hpp"
#include "common/time.hpp"

namespace stoker::journal {

// The one way out of a worker. Whatever is logged leaves it timestamped, masked and as valid UTF-8.
class Writer {
 public:
  // Appends to what is there. `on_pending` is called when there is newly something to flush.
  static Result<Writer> open(const JobFolder& folder, std::function<void()> on_pending);

  [[nodiscard]] const JobFolder& folder() const { return folder_; }
  [[nodiscard]] std::uint64_t log_size() const { return spool_.log_size() + log_buffer_.size(); }
  Masker& masker() { return masker_; }
  Spool& spool() { return spool_; }

  // One record: a timestamp, the tag, and the text, which may have several lines.
  void log(std::string_view tag, std::string_view text);
  // `hidden` is for the pieces of one long line to share. Start it at 0.
  void log(std::string_view tag, const Line& line, std::size_t& hidden);
  // All that `work` logs has one time, as lines that came in one read do.
  template <class Work>
  void at_once(Work work) {
    held_timestamp_ = timestamp();
    work();
    held_timestamp_ = {};
  }
  // What is logged next is that step's.
  void speak_for(int step) {
    if (step != speaker_) record(StepResumed{step});
  }
  // The caller masks an event's text.
  void record(Happening what);

  // Writes what the disk takes now, and leaves the rest in the spool's backlog.
  void pass_on();
  // Writes all. It blocks while the disk is full, and fails if that lasts.
  Result<> flush();
  // Records the last event, and flushes. A job fails whose log could not be kept.
  Result<> end(JobResult result);

 private:
  Writer(JobFolder folder, Spool spool, std::function<void()> on_pending);
  std::string_view timestamp();
  void note_pending();
  void write_out();

  JobFolder folder_;
  Spool spool_;
  std::function<void()> on_pending_;
  bool pending_ = false;
  int speaker_ = 0;

  Masker masker_;
  TimestampFormatter formatter_;
  WallClock::time_point latest_;
  std::string_view held_timestamp_;
  std::string log_buffer_;
  std::string event_buffer_;
  std::string repaired_;
};

}  // namespace stoker::journal
