#include "platform/job_user.hpp"

namespace stoker::platform {
namespace {

Error not_on_windows() {
  return input_error("only on Linux can jobs run as another account", "Leave the setting out.");
}

}  // namespace

Result<Path> check_job_user(const std::string& /*name*/, const Path& /*runner_folder*/,
                            const Path& /*work_folder*/) {
  return not_on_windows();
}

Result<> make_work_folder_for(const std::string& /*name*/, const Path& /*work_folder*/) {
  return not_on_windows();
}

Result<> become_job_user(const std::string& /*name*/) {
  return not_on_windows();
}

Result<> as_job_user(const std::string& name, const std::function<Result<>()>& work) {
  return name.empty() ? work() : not_on_windows();
}

Result<Path> keep_readable(const Path& folder) {
  return folder;
}

Result<> let_worker_read(const Path& /*file*/) {
  return success();
}

}  // namespace stoker::platform
