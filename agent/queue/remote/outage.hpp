#pragma once

#include <optional>
#include <string>

#include "common/http/backoff.hpp"

// What the queues of all kinds of server share.
namespace stoker::queue::remote {

// Why a call as the runner has failed.
struct Failure {
  enum class Kind : std::uint8_t {
    passing,   // No answer, or one that says nothing about the runner.
    refusal,   // The server turns the runner away, in a way that it has also done by mistake.
    dismissal  // It does so for good.
  };

  Failure() = default;
  Failure(Error cause, Kind how) : error(std::move(cause)), kind(how) {}
  // NOLINTNEXTLINE(google-explicit-constructor): so that STOKER_TRY passes any error up.
  Failure(const Error& cause)
      : Failure(cause, cause.fault == Fault::input ? Kind::refusal : Kind::passing) {}

  Error error;
  Kind kind = Kind::passing;
};

template <class T = void>
using Attempt = boost::system::result<T, Failure>;

// A run of failures to reach a server: when to try again, when to give up, and what is worth
// saying. Pure, but for the pauses' jitter.
class Outage {
 public:
  // Refusals end the runner once nothing else has come for `refusal_timeout`.
  explicit Outage(Duration refusal_timeout = {});

  struct Verdict {
    std::optional<Duration> pause;  // None if the runner is to end.
    bool is_news = false;           // An outage is logged once, not at every try.
  };
  // `retry_after` is that header of the reply.
  Verdict fail(const Failure& failure, Deadline now, std::string_view retry_after = {});
  // The server has answered. True if that ends an outage.
  bool end();
  // Apart from end(), since a server may answer one call and fail the next, over and over.
  void reset_pauses();

  // Empty if there is none.
  [[nodiscard]] const std::string& trouble() const { return trouble_; }

 private:
  Duration refusal_timeout_;
  http::Backoff quick_;
  http::Backoff slow_;
  std::optional<Deadline> last_try_;  // While it is being refused.
  std::string cause_;
  std::string trouble_;
};

}  // namespace stoker::queue::remote
