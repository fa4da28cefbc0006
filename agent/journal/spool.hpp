#pragma once

#include <deque>
#include <optional>

#include "agent/journal/job_folder.hpp"
#include "common/time.hpp"
#include "platform/disk_room.hpp"

namespace stoker::journal {

// How long a job waits for a full disk before it gives up.
inline constexpr Duration kLongestWaitForRoom = std::chrono::seconds(15);
// Nothing announces that there is room again.
inline constexpr Duration kLookForRoomEvery = std::chrono::milliseconds(100);

// Takes a journal's bytes to its two files, in their order. What the disk refuses stays in a
// backlog, and is tried again.
class Spool {
 public:
  enum class Part : std::uint8_t { log, events };

  // Appends to what is there, on a new line.
  static Result<Spool> open(const JobFolder& folder);

  // While the folder can be reached.
  void prepare_room(const JobFolder& folder);
  // From now on each file has room set aside past its end.
  void keep_room();
  void release_room();

  // Of the backlog too.
  [[nodiscard]] std::uint64_t log_size() const { return log_size_; }
  [[nodiscard]] std::uint64_t stored_log_size() const { return log_.size; }
  [[nodiscard]] bool has_backlog() const { return !backlog_.empty(); }
  // It has given up. All that follows is dropped, so the journal stays a prefix of the truth.
  [[nodiscard]] const std::optional<Error>& failure() const { return failure_; }

  // It blocks only if the backlog is at its limit, which then holds up the steps that print.
  void append(Part part, std::string_view bytes);
  void try_backlog();
  // Blocks until it is written, or the disk has taken nothing for kLongestWaitForRoom.
  void wait_out_backlog();
  // After a failure, for which the room that the events still have is usually enough.
  Result<> append_last_event(std::string_view line);

  // Of what the files have. It blocks, and another thread may append meanwhile.
  Result<> sync();

 private:
  struct Target {
    platform::File file;
    std::uint64_t size = 0;
    std::uint64_t least_room = 0;
    std::uint64_t room_ends = 0;
    bool keeps_room = false;
    std::unique_ptr<platform::HeldRoom> room;

    void top_up_room();
  };
  struct Piece {
    Part part = Part::log;
    std::string bytes;
  };

  static Result<Target> open_target(const Path& path, std::uint64_t least_room);
  Spool(Target log, Target events);
  // Gives how many bytes the disk took.
  std::size_t write(Part part, std::string_view bytes);

  Target log_;
  Target events_;
  std::uint64_t log_size_;
  std::deque<Piece> backlog_;
  std::size_t backlog_size_ = 0;
  Error refusal_;
  std::optional<Error> failure_;
};

}  // namespace stoker::journal
