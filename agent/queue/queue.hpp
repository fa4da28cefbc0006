#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "agent/job/job.hpp"
#include "agent/job/result.hpp"
#include "agent/journal/job_folder.hpp"
#include "common/async.hpp"

namespace stoker::queue {

struct Assignment {
  std::string id;  // Unique among all queues and over restarts. It names the job's folder.
  Job job;
};

// Where jobs come from and their results go.
class Queue {
 public:
  using CancelHandler = std::function<void(const std::string& id, const journal::CancelRequest&)>;

  virtual ~Queue() = default;

  // The jobs that an earlier daemon took and did not finish.
  virtual Task<Result<std::vector<Assignment>>> resume() = 0;
  // Waits for a job. Gives nothing once stop_taking() has been called.
  virtual Task<Result<std::optional<Assignment>>> take() = 0;
  virtual void stop_taking() = 0;
  // After an error the result is still the caller's, who may try again.
  virtual Task<Result<>> finish(std::string id, JobResult result) = 0;

  // The handler hears of each request to cancel a job that has been taken, perhaps more than once.
  virtual void on_cancel(CancelHandler handler) = 0;
};

}  // namespace stoker::queue
