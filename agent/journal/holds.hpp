#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/journal/reader.hpp"

namespace stoker::journal {

// Follows a job's events for its holds.
class HoldReader {
 public:
  explicit HoldReader(const JobFolder& folder) : events_(folder) {}

  Result<> catch_up();
  [[nodiscard]] const std::optional<StepHeld>& hold() const { return hold_; }
  // How far the job's time limit is put off, if the present hold lasts as long as it may.
  [[nodiscard]] Duration uncounted() const { return released_ + announced_; }

 private:
  EventReader events_;
  std::optional<StepHeld> hold_;
  Duration released_{};
  Duration announced_{};
};

struct HeldJob {
  std::string name;
  StepHeld hold;
};

// A folder with a note for each job that is held, be it a daemon's or that of a "stoker run". A
// note only says where the job's journal is. Both are their owner's alone.
class HoldNotes {
 public:
  explicit HoldNotes(Path folder) : folder_(std::move(folder)) {}

  [[nodiscard]] Result<> add(const std::string& name, const JobFolder& job) const;
  [[nodiscard]] Result<> remove(const std::string& name) const;
  // It removes the notes of workers that have gone.
  [[nodiscard]] Result<std::vector<HeldJob>> held_jobs() const;

 private:
  Path folder_;
};

}  // namespace stoker::journal
