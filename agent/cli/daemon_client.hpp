#pragma once

#include "agent/cli/command.hpp"
#include "agent/cli/render/screen.hpp"
#include "agent/cli/replies.hpp"
#include "agent/daemon/api/control_file.hpp"
#include "agent/history/records.hpp"
#include "common/async/task.hpp"
#include "common/http/client.hpp"

namespace stoker::cli {

// Talks to the daemon of --dir. Every call blocks, and gives the reply's JSON as text.
class DaemonClient {
 public:
  static Result<DaemonClient> connect(const Arguments& arguments, EventLoop& loop);

  Result<std::string> get(std::string_view target) { return send("GET", target, {}, {}); }
  Result<std::string> post(std::string_view target, std::string body = {});
  // A GET whose reply goes to the sink as it comes.
  Result<> stream(std::string_view target, http::BodySink sink);
  // Submits, prints the logs of all the run's jobs, and gives the run as it has ended.
  Result<history::RunRecord> submit_and_follow(std::string submission, Screen& screen);
  Result<bool> is_draining();

  [[nodiscard]] const daemon::ControlAddress& address() const { return address_; }

 private:
  DaemonClient(EventLoop& loop, daemon::ControlAddress address)
      : client_(std::make_unique<http::Client>(loop, http::NetworkSettings(), nullptr)),
        address_(std::move(address)) {}
  Result<std::string> send(std::string method, std::string_view target, std::string body,
                           http::BodySink sink);

  std::unique_ptr<http::Client> client_;
  daemon::ControlAddress address_;
};

// From the operand JOB.
Result<std::int64_t> job_number_of(const Arguments& arguments);

}  // namespace stoker::cli
