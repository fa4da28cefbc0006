#include "agent/journal/holds.hpp"

#include <utility>

#include "platform/process_list.hpp"

namespace stoker::journal {
namespace {

constexpr std::size_t kLargestHoldNote = 32768;

}  // namespace

Result<> HoldReader::catch_up() {
  while (true) {
    STOKER_LET(event, events_.next());
    if (!event) return success();
    if (const auto* held = std::get_if<StepHeld>(&event->what)) {
      hold_ = *held;
      announced_ += held->limit;
    } else if (const auto* released = std::get_if<StepReleased>(&event->what)) {
      hold_.reset();
      released_ += released->uncounted;
      announced_ = {};
    } else if (const auto* ended = std::get_if<StepEnded>(&event->what)) {
      // By a worker that cleans up after a dead one.
      if (hold_ && hold_->step == ended->step) hold_.reset();
    }
  }
}

Result<> HoldNotes::add(const std::string& name, const JobFolder& job) const {
  STOKER_TRY(platform::make_private_directory(folder_));
  return platform::replace_private_file(folder_ / name, job.path().string(),
                                        platform::Durability::cached);
}

Result<> HoldNotes::remove(const std::string& name) const {
  return platform::remove_tree(folder_ / name);
}

Result<std::vector<HeldJob>> HoldNotes::held_jobs() const {
  std::vector<HeldJob> jobs;
  if (!platform::path_exists(folder_)) return jobs;
  STOKER_LET(notes, platform::list_directory(folder_));
  for (const auto& note : notes) {
    const auto path = platform::read_file(note, kLargestHoldNote);
    if (!path || path->empty()) continue;  // It is just coming or going.
    const JobFolder job(*path);
    const auto ticket = job.ticket();
    // A dead worker's port may be anybody's by now.
    if (!ticket || !*ticket || !platform::is_alive((*ticket)->worker)) {
      static_cast<void>(platform::remove_tree(note));
      continue;
    }
    HoldReader reader(job);
    STOKER_TRY(reader.catch_up());
    if (const auto& hold = reader.hold()) jobs.push_back({note.filename().string(), *hold});
  }
  return jobs;
}

}  // namespace stoker::journal
