#include "agent/daemon/confinement.hpp"

#include "agent/settings/paths.hpp"
#include "platform/job_user.hpp"
#include "platform/memory_limit.hpp"

namespace stoker::daemon {
namespace {

// Gives the account's home.
Result<Path> check_job_user(const settings::Settings& settings) {
  const auto& worker = settings.worker;
  auto home = platform::check_job_user(settings.confinement.job_user, settings.directory,
                                       worker.work_directory);
  if (!home) return home.error().during("job_user");
  STOKER_TRY(settings::check_open_to_job_user(settings));
  return home;
}

}  // namespace

Result<> check_confinement(const settings::Settings& settings) {
  if (!settings.confinement.job_user.empty()) STOKER_TRY(check_job_user(settings));
  const auto limits =
      settings.confinement.memory_limit == 0 ? success() : platform::check_memory_limits();
  if (limits) return success();
  return input_error(concat("memory_limit cannot be enforced: ", limits.error().message),
                     limits.error().advice);
}

Result<> prepare_confinement(settings::Settings& settings) {
  STOKER_TRY(check_confinement(settings));
  if (settings.confinement.memory_limit > 0) STOKER_TRY(platform::prepare_memory_limits());
  settings.worker.memory_limit = settings.confinement.memory_limit;
  if (settings.confinement.job_user.empty()) return success();

  STOKER_LET(home, check_job_user(settings));
  STOKER_TRY(platform::make_work_folder_for(settings.confinement.job_user,
                                            settings.worker.work_directory));
  settings.worker.job_user = settings.confinement.job_user;
  settings.environment.set_all({{"HOME", home.string()},
                                {"USER", settings.confinement.job_user},
                                {"LOGNAME", settings.confinement.job_user}});
  return success();
}

}  // namespace stoker::daemon
