#include "agent/cli/options/runner_inputs.hpp"
#include "agent/daemon/daemon.hpp"
#include "platform/system.hpp"
#include "service/host.hpp"

namespace stoker::cli {
namespace {

// What starts this daemon again.
Result<daemon::Invocation> invocation_of(const Arguments& arguments) {
  STOKER_LET(here, arguments.has("--started-in") ? Path(arguments.value("--started-in"))
                                                 : platform::current_directory());
  Strings words{"start", "--dir", directory_of(arguments).string()};
  for (const auto& [flag, values] : arguments.options) {
    if (flag != "--dir" && flag != "--started-in") words.insert(words.end(), {flag, values.back()});
  }
  return daemon::Invocation{std::move(words), here};
}

Result<int> start(const Arguments& arguments) {
  if (arguments.has("--check")) {
    STOKER_LET(settings, settings_of(arguments));
    STOKER_TRY(daemon::check_start(settings));
    return print("The settings and registrations are in order.\n");
  }
  const auto serve = [&](platform::ServiceHost& host) -> Result<> {
    const RunnerInputs inputs(arguments);
    if (const auto jit = inputs.value("--jitconfig"); !jit.empty() || arguments.has("--jitconfig"))
      STOKER_TRY(daemon::take_jit_configuration(jit, directory_of(arguments)));
    STOKER_LET(settings, settings_of(arguments));
    if (arguments.has("--jitconfig") && !settings.confinement.job_user.empty())
      return input_error("jobs could read the runner's key in this command line",
                         "Pass it in ACTIONS_RUNNER_INPUT_JITCONFIG instead.");
    const bool once = inputs.is_on("--once");
    const bool is_lasting = !once && inputs.value("--jitconfig").empty();
    STOKER_LET(invocation, invocation_of(arguments));
    return daemon::serve(settings, once, is_lasting ? invocation : daemon::Invocation(), host);
  };
  STOKER_TRY(service::run_hosted(arguments.value("--service"), serve));
  return kExitSuccess;
}

}  // namespace

Command start_command() {
  auto options = setting_options(true);
  options.push_back({"--check", "", "Only check the settings and registrations"});
  options.push_back({"--once", "", "Stop after one job"});
  options.push_back(
      {"--jitconfig", "BASE64", "Run one job as the runner that GitHub made just in time"});
  options.push_back({"--service", "NAME", ""});    // Only the Windows service manager passes it.
  options.push_back({"--started-in", "DIR", ""});  // Only a reload does.
  return {"start", "Run the daemon, which takes jobs from its servers and its own queue", "",
          std::move(options), start};
}

}  // namespace stoker::cli
