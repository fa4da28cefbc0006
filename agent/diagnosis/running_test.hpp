#pragma once

#include <optional>
#include <string>

#include "agent/diagnosis/unwrapper.hpp"

namespace stoker::diagnosis {

// Follows which test has begun and not ended.
class RunningTest {
 public:
  struct Start {
    std::string name;
    std::string line;
  };

  RunningTest();

  void look_at(const Layers& line);
  void clear() { start_.reset(); }
  [[nodiscard]] const std::optional<Start>& start() const { return start_; }

 private:
  Result<Regex> begins_;
  Result<Regex> ends_;
  std::optional<Start> start_;
};

}  // namespace stoker::diagnosis
