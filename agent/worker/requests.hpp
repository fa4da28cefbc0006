#pragma once

#include "agent/job/work_order.hpp"
#include "agent/journal/job_folder.hpp"
#include "platform/console.hpp"
#include "platform/doorbell.hpp"
#include "platform/signals.hpp"

namespace stoker::worker {

class Cancellation;

// What the world may ask of a running job.
struct Request {
  enum class Kind : std::uint8_t { cancel, force, clear };

  Kind kind = Kind::cancel;
  std::string reason;

  void apply_to(Cancellation& cancellation) const;
};

// Hears the daemon's bells, signals, and the end of a "stoker run".
class RequestWatch {
 public:
  using Handler = std::function<void(const Request&)>;

  RequestWatch(EventLoop& loop, const journal::JobFolder& folder, const WorkOrder& order)
      : loop_(loop), folder_(folder), order_(order) {}

  // While the job's folder can still be written. Applies what is asked there already.
  Result<> open(Cancellation& cancellation);
  // Nothing uses the loop before this.
  void listen(Handler handler);

 private:
  [[nodiscard]] std::optional<Request> stored_cancellation() const;

  EventLoop& loop_;
  const journal::JobFolder& folder_;
  const WorkOrder& order_;
  Handler handler_;
  std::unique_ptr<platform::Doorbell> cancel_bell_;
  std::unique_ptr<platform::Doorbell> clearance_bell_;
  std::optional<platform::StopSignals> signals_;
  std::optional<platform::InputWatch> daemon_;
};

}  // namespace stoker::worker
