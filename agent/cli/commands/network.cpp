#include "agent/cli/command.hpp"
#include "platform/private_network.hpp"

namespace stoker::cli {

// Only the daemon starts it.
Command network_command() {
  return {std::string(platform::kNetworkCommand),
          "",
          "",
          {{"--job-user", "NAME", "The account that the network belongs to"}},
          [](const Arguments& arguments) -> Result<int> {
            STOKER_TRY(platform::serve_network(arguments.value("--job-user")));
            return kExitSuccess;
          }};
}

}  // namespace stoker::cli
