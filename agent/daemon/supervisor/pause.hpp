#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "agent/job/result.hpp"
#include "common/time.hpp"

namespace stoker::daemon {

// One reason why the daemon takes no jobs for now.
struct Pause {
  enum class Cause : std::uint8_t { operator_request, health, failures, disk };

  Cause cause = Cause::disk;
  std::string reason;
};

std::string_view cause_name(Pause::Cause cause);
// In one line. Empty if there are none.
std::string reasons_of(const std::vector<Pause>& pauses);

// Counts the jobs in a row that the machine has failed. Only a job can show whether that is over,
// so a pause ends by itself, and the next failure begins one that is twice as long.
class FailureStreak {
 public:
  // With a limit of 0 it never pauses.
  explicit FailureStreak(int limit) : limit_(limit) {}

  // Whether that begins a pause.
  bool note(const JobResult& result, Deadline now);
  // Whether that ends one.
  bool expire(Deadline now);
  void reset() { *this = FailureStreak(limit_); }

  // Empty and kNever unless it pauses.
  [[nodiscard]] const std::string& trouble() const { return trouble_; }
  [[nodiscard]] Deadline end() const { return end_; }

 private:
  int limit_;
  int count_ = 0;
  Duration length_{};
  Deadline end_ = kNever;
  std::string trouble_;
};

}  // namespace stoker::daemon
