#include "agent/cli/runner_inputs.hpp"
#include "agent/daemon/daemon.hpp"
#include "service/host.hpp"

namespace stoker::cli {
namespace {

Result<int> start(const Arguments& arguments) {
  const auto serve = [&](platform::ServiceHost& host) -> Result<> {
    const RunnerInputs inputs(arguments);
    if (const auto jit = inputs.value("--jitconfig"); !jit.empty() || arguments.has("--jitconfig"))
      STOKER_TRY(daemon::take_jit_configuration(jit, directory_of(arguments)));
    STOKER_LET(settings, settings_of(arguments));
    return daemon::serve(settings, inputs.is_on("--once"), host);
  };
  STOKER_TRY(service::run_hosted(arguments.value("--service"), serve));
  return kExitSuccess;
}

}  // namespace

Command start_command() {
  auto options = setting_options(true);
  options.push_back({"--once", "", "Stop after one job"});
  options.push_back(
      {"--jitconfig", "BASE64", "Run one job as the runner that GitHub made just in time"});
  options.push_back({"--service", "NAME", ""});  // Only the Windows service manager passes it.
  return {"start", "Run the daemon, which takes jobs from its servers and its own queue", "",
          std::move(options), start};
}

}  // namespace stoker::cli
