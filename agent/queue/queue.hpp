#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "agent/job/job.hpp"
#include "agent/job/result.hpp"
#include "agent/journal/job_folder.hpp"
#include "agent/queue/clearance.hpp"
#include "common/async/task.hpp"

namespace stoker::queue {

struct Assignment {
  std::string id;  // Unique among all queues and over restarts. It names the job's folder.
  Job job;
  std::string runner_name;  // If the queue knows this runner by a name of its own.
  // If set, the daemon gives the job a cache service. It is the same for all jobs of a run, and
  // never comes again.
  std::string run_key;
  bool needs_artifact_service = false;   // Besides that.
  std::shared_ptr<Clearance> clearance;  // If set, none of the job's code runs until it is granted.
};

// Whether the daemon has room for a job. There is no way back from `closed`.
enum class Demand : std::uint8_t { none, wanted, closed };

// Where jobs come from and their results go.
class Queue {
 public:
  using CancelHandler = std::function<void(const std::string& id, const journal::CancelRequest&)>;

  virtual ~Queue() = default;

  // The jobs that an earlier daemon took and did not finish.
  virtual Task<Result<std::vector<Assignment>>> resume() = 0;

  // Waits for a job. It is called again at once, whatever the demand, until it gives nothing or an
  // error of Fault::input: the queue has then ended. A job that was already on its way may come
  // though none is wanted, and is run all the same.
  virtual Task<Result<std::optional<Assignment>>> take() = 0;
  virtual void set_demand(Demand demand) = 0;

  // Once the demand is closed: whether a job may still be on its way that is not yet on disk.
  [[nodiscard]] virtual bool is_receiving() const { return false; }

  // The `run_key` of each run that may yet want its artifacts.
  virtual Task<Result<Strings>> unfinished_runs() { co_return Strings(); }

  virtual void journal_grew(const std::string& /*id*/) {}
  // After an error the result is still the caller's, who may try again.
  virtual Task<Result<>> finish(std::string id, JobResult result) = 0;
  // From now on, a server that does not answer is not waited for.
  virtual void stop_retrying() {}

  // The handler hears of each request to cancel a job that has been taken, perhaps more than once.
  virtual void on_cancel(CancelHandler handler) = 0;
};

}  // namespace stoker::queue
