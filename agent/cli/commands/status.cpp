#include "agent/cli/daemon_client.hpp"

namespace stoker::cli {
namespace {

Result<int> show_status(const Arguments& arguments) {
  EventLoop loop;
  STOKER_LET(daemon, DaemonClient::connect(arguments, loop));
  STOKER_LET(reply, daemon.get("/v1/status"));
  if (arguments.has("--json")) return print_json(reply);
  STOKER_LET(text, describe_status(reply));
  return print(text);
}

}  // namespace

Command status_command() {
  return {"status",
          "Show what the daemon is doing",
          "",
          {directory_option(), json_option()},
          show_status};
}

}  // namespace stoker::cli
