#pragma once

#include <cstdint>
#include <string>

namespace stoker::queue::remote {

// Whether a job that a server has handed out is still this runner's. Pure.
class Claim {
 public:
  // It only moves forward.
  enum class Standing : std::uint8_t {
    unconfirmed,  // Nothing of the job may run yet.
    confirmed,
    cancelled,  // The server has ended the job, and still takes its log and result.
    lost,       // It takes no more calls for it.
  };

  explicit Claim(Standing standing = Standing::unconfirmed) : standing_(standing) {}

  // True if the job may now begin.
  bool confirm();
  // Both are true if the job is now to be cancelled, which happens once.
  bool cancel(std::string reason) { return end(Standing::cancelled, std::move(reason)); }
  bool lose(std::string reason) { return end(Standing::lost, std::move(reason)); }

  [[nodiscard]] Standing standing() const { return standing_; }
  [[nodiscard]] bool has_ended() const { return standing_ >= Standing::cancelled; }
  [[nodiscard]] bool is_lost() const { return standing_ == Standing::lost; }
  // Why it first ended.
  [[nodiscard]] const std::string& reason() const { return reason_; }

 private:
  bool end(Standing how, std::string reason);

  Standing standing_;
  std::string reason_;
};

// What has become of a job once the runner is done with it.
enum class Settlement : std::uint8_t {
  settled,  // The server has its result, or wants none.
  left,     // Its state file stays, for a later daemon to take up.
};

}  // namespace stoker::queue::remote
