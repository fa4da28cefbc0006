#pragma once

#include <memory>

#include "common/result.hpp"
#include "platform/isolation_level.hpp"
#include "platform/path.hpp"

namespace stoker::platform {

struct FoundIsolation {
  IsolationLevel level = IsolationLevel::basic;
  std::string why_not_higher;
};

// Finds the level by trying each in a child, while the caller goes on.
class IsolationProbe {
 public:
  // The process must have one thread. `folder` exists, and is on the disk that layers will be on.
  static std::unique_ptr<IsolationProbe> start(const Path& folder, const std::string& job_user);
  virtual ~IsolationProbe() = default;

  // Blocks.
  virtual FoundIsolation result() = 0;
};

}  // namespace stoker::platform
