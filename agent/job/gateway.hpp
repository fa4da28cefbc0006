#pragma once

#include <functional>
#include <map>

#include "agent/expression/value.hpp"
#include "common/async/stop_token.hpp"
#include "common/result.hpp"

namespace stoker {

// How a worker in a fresh machine has something done on the real one. Each service is narrow, and
// treats its request as the job's own words.
class Gateway {
 public:
  // What a service has to say before its answer, such as lines for the log.
  using Progress = std::function<void(const Value&)>;
  using Service =
      std::function<Task<Result<Value>>(const Value& request, const Progress&, StopToken&)>;
  using Services = std::map<std::string, Service, std::less<>>;

  virtual ~Gateway() = default;

  // Several may be under way at once. A stop reaches the service, whose answer is still awaited.
  virtual Task<Result<Value>> call(std::string service, Value request, Progress on_progress,
                                   StopToken& stop) = 0;
};

}  // namespace stoker
