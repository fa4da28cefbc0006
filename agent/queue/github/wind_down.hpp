#pragma once

#include <string_view>

#include "common/time.hpp"

namespace stoker::queue::github {

// How a job that must be over by a certain time spends what is left, so that its result is there
// before GitHub gives up on it.
struct WindDown {
  Deadline force = kNever;         // Even always() and post steps are ended.
  Deadline stop_waiting = kNever;  // The result is reported without the worker's.
  Deadline stop_logs = kNever;     // Logs that are not stored yet are left out.

  static WindDown within(Duration timeout, Deadline now);
  // The earlier of each. True if that brings the end forward.
  bool tighten(const WindDown& other);
};

// From a cancellation's "[days.]hh:mm:ss[.fraction]". GitHub's usual one if that says nothing.
Duration cancellation_timeout(std::string_view text);

}  // namespace stoker::queue::github
