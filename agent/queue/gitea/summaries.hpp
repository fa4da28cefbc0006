#pragma once

#include <optional>

#include "agent/expression/value.hpp"
#include "common/http/client.hpp"

namespace stoker::queue::gitea {

// Where a task's step summaries go, from Gitea 1.27 on.
struct SummaryService {
  std::string steps_url;
  std::string token;

  // Nothing if the task's runtime token does not name its run and job.
  static std::optional<SummaryService> of(const Value& task, std::string_view server_url);

  // `step` is a position in the payload. A second upload replaces the first.
  [[nodiscard]] http::Call upload(std::size_t step, std::string_view markdown) const;
};

}  // namespace stoker::queue::gitea
