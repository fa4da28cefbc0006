#include "agent/cli/daemon_client.hpp"
#include "platform/process_list.hpp"

namespace stoker::cli {
namespace {

Result<int> drain(const Arguments& arguments) {
  EventLoop loop;
  STOKER_LET(daemon, DaemonClient::connect(arguments, loop));
  STOKER_LET(reply, daemon.post("/v1/drain"));
  STOKER_LET(text, describe_status(reply));
  STOKER_TRY(arguments.has("--json") ? print_json(reply) : print(text));
  if (arguments.has("--wait")) loop.run(platform::wait_for_exit(daemon.address().daemon));
  return kExitSuccess;
}

}  // namespace

Command drain_command() {
  return {"drain",
          "Let the daemon finish its running jobs and stop",
          "",
          {{"--wait", "", "Return only when it has stopped"}, directory_option(), json_option()},
          drain};
}

}  // namespace stoker::cli
