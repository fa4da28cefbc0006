#include "agent/cli/command.hpp"
#include "agent/daemon/daemon.hpp"
#include "service/host.hpp"

namespace stoker::cli {
namespace {

Result<int> start(const Arguments& arguments) {
  const auto serve = [&](platform::ServiceHost& host) -> Result<> {
    STOKER_LET(settings, settings_of(arguments));
    return daemon::serve(settings, arguments.has("--once"), host);
  };
  STOKER_TRY(service::run_hosted(arguments.value("--service"), serve));
  return kExitSuccess;
}

}  // namespace

Command start_command() {
  auto options = setting_options(true);
  options.push_back({"--once", "", "Stop after one job"});
  options.push_back({"--service", "NAME", ""});  // Only the Windows service manager passes it.
  return {"start", "Run the daemon, which takes jobs from its queue", "", std::move(options),
          start};
}

}  // namespace stoker::cli
