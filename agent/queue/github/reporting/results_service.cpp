#include "agent/queue/github/reporting/results_service.hpp"

#include "common/http/backoff.hpp"

namespace stoker::queue::github {

Task<Result<Value>> ResultsService::call(std::string_view method, Object fields) {
  fields.set("workflow_run_backend_id", address_.plan_id);
  fields.set("workflow_job_run_backend_id", address_.job_id);
  auto call = protocol_.call("POST", http::below(address_.results_url, concat("twirp/", method)),
                             address_.token, std::move(fields));
  const auto reply = co_await send(call);
  if (!reply || !reply->ok()) co_return wire::failure_of(reply);
  co_return wire::body_of(reply);
}

Task<Result<>> ResultsService::confirm(std::string_view method, Object fields) {
  constexpr int kMostTries = 3;
  http::Backoff backoff(std::chrono::milliseconds(250), std::chrono::seconds(1));
  for (int tries = 1;; ++tries) {
    STOKER_CO_LET(answer, co_await call(method, fields));
    if (wire::is_true(answer["ok"])) co_return success();
    if (tries == kMostTries) break;
    const bool rested = co_await retries_.sleep(backoff.next());
    if (!rested) break;
  }
  co_return server_error(concat("GitHub did not accept ", method.substr(method.rfind('/') + 1)));
}

Task<Result<http::Reply>> ResultsService::put(std::string url, StringMap headers,
                                              std::string bytes) {
  auto call = protocol_.call("PUT", std::move(url), {});
  call.headers.set_all(headers);
  call.headers.set("x-ms-version", "2023-11-03");  // Sealing a blob needs one from 2019 or later.
  call.body = std::move(bytes);
  call.limit = std::chrono::minutes(5);  // A block, on a slow line that several uploads share.
  co_return co_await send(call);
}

Task<Result<http::Reply>> ResultsService::send(http::Call& call) {
  call.stop = &stop_;
  const http::RetryPolicy retry_policy{.end = &retries_};
  co_return co_await protocol_.client().send_with_retries(call, retry_policy);
}

Value to_milliseconds(std::string_view timestamp) {
  constexpr std::size_t kUpToMilliseconds = 23;
  return timestamp.empty() ? Value() : Value(concat(timestamp.substr(0, kUpToMilliseconds), "Z"));
}

}  // namespace stoker::queue::github
