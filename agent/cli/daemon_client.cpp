#include "agent/cli/daemon_client.hpp"

#include "agent/daemon/api/api_json.hpp"
#include "common/json.hpp"
#include "platform/console.hpp"
#include "service/manager.hpp"

namespace stoker::cli {

Result<DaemonClient> DaemonClient::connect(const Arguments& arguments, EventLoop& loop) {
  const auto directory = directory_of(arguments);
  STOKER_LET(address, daemon::find_daemon(directory));
  if (address) return DaemonClient(loop, std::move(*address));
  const auto installed =
      service::status_of(*service::Instance::named("", service::Instance::Owner::system));
  if (installed && *installed && (*installed)->pid != 0 && (*installed)->directory != directory) {
    return machine_error(
        concat("no daemon is running in ", directory.string()),
        concat("The service is. To reach it, add --dir ", (*installed)->directory.string()));
  }
  return machine_error(concat("no daemon is running in ", directory.string()),
                       "Start one with \"stoker start\", or name its folder with --dir.");
}

Result<std::string> DaemonClient::post(std::string_view target, std::string body) {
  return send("POST", target, std::move(body), {});
}

Result<> DaemonClient::stream(std::string_view target, http::BodySink sink) {
  STOKER_TRY(send("GET", target, {}, std::move(sink)));
  return success();
}

Result<history::RunRecord> DaemonClient::submit_and_follow(std::string submission, Screen& screen) {
  Result<history::RunRecord> ended = server_error("the daemon's reply ended before the run did");
  std::string pending;
  std::int64_t shown = 0;
  const auto take_lines = [&](std::string_view bytes) -> Result<> {
    pending += bytes;
    while (const auto halves = split_once(pending, "\n")) {
      STOKER_LET(message, parse_reply(halves->before));
      pending.erase(0, halves->before.size() + 1);
      if (message.contains("run")) ended = daemon::run_from(message["run"]);
      if (message.contains("failure")) ended = daemon::error_from(message["failure"]);
      const auto job = message.value("job", std::int64_t{0});
      if (job != shown) STOKER_TRY(platform::write_output(screen.end(std::exchange(shown, job))));
      if (message.contains("log"))
        STOKER_TRY(platform::write_output(
            screen.show(job, message.value("name", ""), message.value("log", ""))));
    }
    return success();
  };
  STOKER_TRY(send("POST", "/v1/runs?follow=true", std::move(submission), take_lines));
  return ended;
}

Result<bool> DaemonClient::is_draining() {
  STOKER_LET(reply, get("/v1/status"));
  STOKER_LET(status, parse_reply(reply));
  return status.value("state", "") == "draining";
}

Result<std::string> DaemonClient::send(std::string method, std::string_view target,
                                       std::string body, http::BodySink sink) {
  const http::Call call{.method = std::move(method),
                        .url = concat("http://127.0.0.1:", address_.port, target),
                        .headers = {{"Authorization", concat("Bearer ", address_.token)}},
                        .body = std::move(body),
                        .sink = std::move(sink),
                        .longest_silence = {}};  // A job's next line may be hours away.
  auto response = client_->loop().run(client_->send(call));
  if (!response && response.error().fault == Fault::server) {
    return response.error()
        .during("lost the daemon")
        .advising("Its jobs and their logs are kept. Try again once it is running.");
  }
  if (!response) return response.error();
  if (response->status == http::kOk) return std::move(response->body);

  const auto json = parse_json(response->body);
  auto error = json ? daemon::error_from(*json)
                    : server_error(concat("the daemon refused: ", response->body));
  error.fault = response->status < http::kInternalError ? Fault::input : Fault::server;
  return error;
}

Result<std::int64_t> job_number_of(const Arguments& arguments) {
  const auto& word = arguments.operands.front();
  if (const auto number = parse_integer(word)) return *number;
  return input_error(concat('"', word, "\" is not a job's number"), "\"stoker jobs\" lists them.");
}

}  // namespace stoker::cli
