#pragma once

#include <functional>
#include <optional>

#include "agent/journal/event.hpp"
#include "agent/journal/job_folder.hpp"
#include "agent/journal/line_splitter.hpp"
#include "agent/journal/masker.hpp"
#include "common/time.hpp"

namespace stoker::journal {

// The one way out of a worker. Whatever is logged leaves it timestamped, masked and as valid UTF-8.
class Writer {
 public:
  // Appends to what is there. `on_pending` is called when there is newly something to flush.
  static Result<Writer> open(const JobFolder& folder, std::function<void()> on_pending);

  [[nodiscard]] const JobFolder& folder() const { return folder_; }
  [[nodiscard]] std::uint64_t log_size() const { return flushed_size_ + log_buffer_.size(); }
  Masker& masker() { return masker_; }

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

  // After a failure, all that follows is dropped, so the journal stays a prefix of the truth.
  Result<> flush();

 private:
  Writer(JobFolder folder, platform::File log, platform::File events, std::uint64_t log_size,
         std::function<void()> on_pending);
  std::string_view timestamp();
  void note_pending();
  void write_out();

  JobFolder folder_;
  platform::File log_file_;
  platform::File event_file_;
  std::uint64_t flushed_size_;
  std::function<void()> on_pending_;
  bool pending_ = false;
  int speaker_ = 0;
  std::optional<Error> failure_;

  Masker masker_;
  TimestampFormatter formatter_;
  WallClock::time_point latest_;
  std::string_view held_timestamp_;
  std::string log_buffer_;
  std::string event_buffer_;
  std::string repaired_;
};

}  // namespace stoker::journal
