#include "agent/journal/spool.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "agent/journal/syncing.hpp"
#include "common/text/text.hpp"

namespace stoker::journal {
namespace {

constexpr std::uint64_t kRoomForLog = std::uint64_t{512} * 1024;
constexpr std::uint64_t kRoomForEvents = std::uint64_t{128} * 1024;
constexpr std::uint64_t kMostRoom = std::uint64_t{8} * 1024 * 1024;
constexpr std::size_t kLargestBacklog = std::size_t{8} * 1024 * 1024;
constexpr std::size_t kLargestPiece = std::size_t{64} * 1024;

// A worker that was killed may have left half a line.
Result<bool> ends_within_line(const Path& path, std::uint64_t size) {
  if (size == 0) return false;
  char last = 0;
  STOKER_LET(file, platform::File::open(path, platform::File::Mode::read));
  STOKER_TRY(file.seek(size - 1));
  STOKER_TRY(file.read({&last, 1}));
  return last != '\n';
}

}  // namespace

Result<Spool::Target> Spool::open_target(const Path& path, std::uint64_t least_room) {
  STOKER_LET(file, platform::File::open(path, platform::File::Mode::append_private));
  STOKER_LET(size, file.size());
  return Target{.file = std::move(file), .size = size, .least_room = least_room};
}

Result<Spool> Spool::open(const JobFolder& folder) {
  STOKER_LET(log, open_target(folder.log(), kRoomForLog));
  STOKER_LET(events, open_target(folder.events(), kRoomForEvents));
  STOKER_LET(is_log_torn, ends_within_line(folder.log(), log.size));
  STOKER_LET(is_event_torn, ends_within_line(folder.events(), events.size));
  Spool spool(std::move(log), std::move(events));
  if (is_log_torn) spool.append(Part::log, "\n");
  if (is_event_torn) spool.append(Part::events, "\n");
  return spool;
}

Spool::Spool(Target log, Target events)
    : log_(std::move(log)), events_(std::move(events)), log_size_(log_.size) {}

// A long log gets more at a time, so that a flood of lines pays for few calls.
void Spool::Target::top_up_room() {
  constexpr std::uint64_t kParts = 8;
  if (!keeps_room || size + least_room / 2 < room_ends) return;
  room_ends = size + std::clamp(size / kParts, least_room, kMostRoom);
  room->hold(size, room_ends);
}

void Spool::prepare_room(const JobFolder& folder) {
  log_.room = platform::HeldRoom::for_file(folder.log());
  events_.room = platform::HeldRoom::for_file(folder.events());
}

void Spool::keep_room() {
  for (auto* target : {&log_, &events_}) {
    target->keeps_room = target->room != nullptr;
    target->top_up_room();
  }
}

void Spool::release_room() {
  for (auto* target : {&log_, &events_}) {
    if (std::exchange(target->keeps_room, false)) target->room->release();
  }
}

std::size_t Spool::write(Part part, std::string_view bytes) {
  auto& target = part == Part::log ? log_ : events_;
  const auto before = target.size;
  if (const auto written = target.file.write(bytes); written) {
    target.size += bytes.size();
    target.top_up_room();
  } else {
    refusal_ = written.error();
    target.room_ends = 0;  // Whatever was held is used up.
    if (const auto size = target.file.size())
      target.size = std::clamp<std::uint64_t>(*size, before, before + bytes.size());
  }
  return static_cast<std::size_t>(target.size - before);
}

void Spool::append(Part part, std::string_view bytes) {
  if (part == Part::log) log_size_ += bytes.size();
  if (bytes.empty() || failure_) return;
  if (backlog_.empty()) bytes.remove_prefix(write(part, bytes));
  if (bytes.empty()) return;
  if (backlog_.empty() || backlog_.back().part != part ||
      backlog_.back().bytes.size() >= kLargestPiece)
    backlog_.push_back({.part = part});
  backlog_.back().bytes += bytes;
  backlog_size_ += bytes.size();
  if (backlog_size_ >= kLargestBacklog) wait_out_backlog();
}

void Spool::try_backlog() {
  for (; !backlog_.empty(); backlog_.pop_front()) {
    auto& piece = backlog_.front();
    const auto taken = write(piece.part, piece.bytes);
    piece.bytes.erase(0, taken);
    backlog_size_ -= taken;
    if (!piece.bytes.empty()) return;
  }
}

void Spool::wait_out_backlog() {
  for (auto deadline = after(kLongestWaitForRoom); !backlog_.empty();) {
    const auto before = backlog_size_;
    try_backlog();
    if (backlog_size_ < before) {
      deadline = after(kLongestWaitForRoom);
    } else if (Clock::now() < deadline) {
      std::this_thread::sleep_for(kLookForRoomEvery);
    } else {
      failure_ = refusal_.during(concat("The rest of the job's log is lost, after a wait of ",
                                        format_duration(kLongestWaitForRoom)));
      backlog_.clear();
      backlog_size_ = 0;
    }
  }
}

// The one before may be torn, and readers pass over an empty line.
Result<> Spool::append_last_event(std::string_view line) {
  return events_.file.write(concat("\n", line, "\n"));
}

Result<> Spool::sync() {
  return sync_side_by_side(
      {[this] { return log_.file.sync(); }, [this] { return events_.file.sync(); }});
}

}  // namespace stoker::journal
