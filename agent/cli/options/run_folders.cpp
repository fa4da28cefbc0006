#include "agent/cli/options/run_folders.hpp"

#include "agent/executor/places.hpp"
#include "agent/settings/runner_folder.hpp"
#include "platform/console.hpp"

namespace stoker::cli {
namespace {

constexpr int kMostRunsAtOnce = 1000;

// The lock lasts as long as the file is open. Nothing if another has it.
Result<std::optional<platform::File>> lock_alone(const Path& path) {
  STOKER_LET(file, platform::File::open(path, platform::File::Mode::append_private));
  STOKER_LET(locked, file.try_lock());
  return locked ? std::optional(std::move(file)) : std::nullopt;
}

}  // namespace

// The lowest free number, so that paths stay the same from run to run and caches hit.
Result<> RunFolders::claim_work_folder(const Path& usual) {
  STOKER_TRY(platform::make_private_directory(usual / "_run"));
  for (int number = 1; number <= kMostRunsAtOnce; ++number) {
    const auto work = usual / "_run" / concat(number);
    STOKER_LET(lock, lock_alone(Path(work).concat(".lock")));
    // A worker lives on for a moment after its run is killed.
    STOKER_LET(no_worker, lock ? lock_alone(executor::workers_lock_of(work)) : std::nullopt);
    if (!no_worker || !platform::remove_tree(work)) continue;
    work_ = work;
    lock_ = std::move(lock);
    return platform::make_directory(work);
  }
  return machine_error(concat("too many runs are using ", usual.string()));
}

Result<std::unique_ptr<RunFolders>> RunFolders::make(settings::Settings& settings) {
  STOKER_LET(temporary, platform::make_temporary_directory("stoker-"));
  auto folders = std::make_unique<RunFolders>(temporary);
  auto& worker = settings.worker;
  Path usual = worker.work_directory;
  // Those of a job user are not for root to touch.
  if (!settings.confinement.job_user.empty()) {
    usual = settings.directory / "_runs";
    worker.tool_cache = (usual / "_tool").string();
    worker.cache_directory = (usual / "_cache").string();
  }
  // Nothing is kept where there is no place for it.
  const bool has_place = platform::make_private_directory(settings.directory).has_value();
  if (!has_place || !folders->claim_work_folder(usual)) {
    usual = temporary / "_work";
    STOKER_TRY(folders->claim_work_folder(usual));
  }
  worker.work_directory = folders->work_.string();
  worker.isolation.usual_work_directory = usual.string();
  if (!(has_place && platform::make_directory(worker.tool_cache)) &&
      !platform::is_folder(worker.tool_cache))
    worker.tool_cache = (temporary / "_tool").string();
  if (!platform::make_private_directory(worker.cache_directory))
    worker.cache_directory = (temporary / "_cache").string();
  folders->store = settings::RunnerFolder(settings.directory).store();
  if (!platform::make_private_directory(folders->store)) folders->store = temporary / "store";
  return folders;
}

RunFolders::~RunFolders() {
  for (const auto& folder : {work_, scratch}) {
    const auto removed = folder.empty() ? success() : platform::remove_tree(folder);
    if (!removed) platform::write_error(concat("warning: ", removed.error().one_line(), "\n"));
  }
}

}  // namespace stoker::cli
