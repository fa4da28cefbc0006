#pragma once

#include <functional>

#include "agent/expression/value.hpp"
#include "agent/queue/lease.hpp"
#include "common/async/off_loop.hpp"
#include "platform/path.hpp"

namespace stoker::queue::remote {

// All that a later daemon needs to go on with a job, since no server hands one out again. It holds
// the job's secrets, so it is sealed, and goes with the job.
class StateFile {
 public:
  explicit StateFile(Path path) : path_(std::move(path)) {}

  // A failure of either is only logged: the job is held up for some seconds at most.
  Task<> store(Object record, Strand& disk) const;
  void erase() const;
  // For news that no job is to wait for, such as that it has begun: it is tried once.
  Task<> update(Object record, Strand& disk) const;

  // Hands the record to `resume`, if there is one. One that is damaged, or that `resume` cannot
  // use, is logged and removed. One in a newer format is an error, and stays. `what` is the
  // server's word for a job.
  using Resume = std::function<Result<>(const Value& record)>;
  [[nodiscard]] Result<> load(std::string_view what, const Resume& resume) const;

 private:
  [[nodiscard]] Result<> write(const Object& record) const;

  Path path_;
};

// For a job that its state file says has begun. If all its tickets are lost, no daemon could tell
// that, so this makes it fail with nothing run. The tickets' copies must have been put back.
void refuse_second_run(Assignment& begun, const Path& jobs_directory);

}  // namespace stoker::queue::remote
