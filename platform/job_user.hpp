#pragma once

#include <functional>

#include "common/result.hpp"
#include "platform/path.hpp"

// Lets a daemon that runs as root have its jobs run as another account. Only Linux can.
namespace stoker::platform {

// Checks that the account is shut out of the runner's folder, and owns the work folder if that is
// there. Gives the account's home.
Result<Path> check_job_user(const std::string& name, const Path& runner_folder,
                            const Path& work_folder);
Result<> make_work_folder_for(const std::string& name, const Path& work_folder);

// For good. The process keeps its open files, and can read, but not change, those of the folder
// that it stands in. The account's other processes can neither look into it nor reach that folder.
Result<> become_job_user(const std::string& name);
// Only while `work` runs. With no name it just calls it.
Result<> as_job_user(const std::string& name, const std::function<Result<>()>& work);
// Before become_job_user(). Gives a name by which this process, and no program that it starts, can
// go on reading a folder that lies where the account may not go.
Result<Path> keep_readable(const Path& folder);
// For a file that is put into such a folder later.
Result<> let_worker_read(const Path& file);

}  // namespace stoker::platform
