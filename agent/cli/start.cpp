#include "agent/cli/command.hpp"
#include "agent/daemon/daemon.hpp"

namespace stoker::cli {
namespace {

Result<int> start(const Arguments& arguments) {
  STOKER_LET(settings, settings_of(arguments));
  STOKER_TRY(daemon::serve(settings, arguments.has("--once")));
  return kExitSuccess;
}

}  // namespace

Command start_command() {
  auto options = setting_options(true);
  options.push_back({"--once", "", "Stop after one job"});
  return {"start", "Run the daemon, which takes jobs from its queue", "", std::move(options),
          start};
}

}  // namespace stoker::cli
