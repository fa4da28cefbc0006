#pragma once

#include "agent/executor/places.hpp"
#include "agent/job/result.hpp"

namespace stoker::worker {

// What expressions see of a job, whichever step they are in.
class JobContexts {
 public:
  explicit JobContexts(const WorkOrder& order)
      : order_(order), contexts_(order.job.contexts.members()) {}

  // Completes `github` and `runner`, and adds `secrets`.
  void set_places(const executor::Places& places);
  // Adds to the `job` context.
  void describe(const Object& members);

  [[nodiscard]] const Value& get(std::string_view name) const { return contexts_.get(name); }
  // All but `steps`.
  [[nodiscard]] Object all(const StringMap& environment, Conclusion status) const;

 private:
  const WorkOrder& order_;
  Object contexts_;
};

// For an expression that failed in a job: GitHub's wording, with the position.
Error template_error(const Error& error, std::string_view file);

}  // namespace stoker::worker
