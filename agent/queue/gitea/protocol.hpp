#pragma once

#include "agent/job/result.hpp"
#include "agent/queue/gitea/registration.hpp"
#include "agent/wire/wire.hpp"

// The runner protocol of Gitea and Forgejo: Connect, as JSON over HTTP/1.1.
namespace stoker::queue::gitea {

// Gitea answers nearly every error with HTTP 500, so only its words say whether to try again.
enum class Refusal : std::uint8_t {
  passing,
  unknown_runner,
  wrong_token,  // The one to register with.
  unknown_task,
  log_closed,
  bad_request,
};

// For an outcome that is no success.
Refusal refusal_in(const Result<http::Reply>& outcome);

struct Answer {
  Value body;
  std::optional<Error> error;  // Of Fault::input, unless it may pass.
  Refusal refusal = Refusal::passing;
  int status = 0;
  std::string retry_after;
  bool takes_summaries = false;  // As the reply to a declaration says.
};

std::string_view result_name(Conclusion conclusion);
Conclusion conclusion_in(const Value& result);

class RunnerService {
 public:
  RunnerService(http::Client& client, const Registration& runner)
      : client_(client), runner_(runner) {}

  [[nodiscard]] http::Client& client() const { return client_; }
  [[nodiscard]] const Registration& runner() const { return runner_; }

  [[nodiscard]] http::Call call(std::string_view method, std::string json) const;
  // One try.
  Task<Answer> send(const http::Call& call) const;

  // Tells the server the runner's labels.
  [[nodiscard]] http::Call declaration() const;
  // Changes nothing at the server but when the runner was last seen.
  Task<Result<>> check_sign_in() const;

 private:
  http::Client& client_;
  const Registration& runner_;
};

// What the runner can do beyond the first protocol. Older servers ignore it.
Array runner_capabilities();

// As the server shows it.
std::string runner_version();

}  // namespace stoker::queue::gitea
