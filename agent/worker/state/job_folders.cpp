#include "agent/worker/state/job_folders.hpp"

#include "agent/executor/temp_folder.hpp"
#include "agent/expression/json_text.hpp"
#include "platform/files.hpp"

namespace stoker::worker {

Result<> JobFolders::prepare() {
  STOKER_LET(made, source_());
  places_ = std::move(made);
  spare_room_.set_folder(places_.temp);
  executor_.set_places(places_);
  contexts_.set_places(places_);
  event_json_ = expression::to_json_text(contexts_.get("github")["event"].members());
  return success();
}

Result<> JobFolders::move_to_fresh_workspace(Environment& environment) {
  const auto old = places_.workspace.string();
  STOKER_TRY(executor::give_up_on(places_.workspace));
  STOKER_TRY(prepare());
  // The job's `env` may have been evaluated with github.workspace in it.
  for (const auto& name : environment.keys())
    environment.set(name, replace_all(environment.get(name), old, places_.workspace.string()));
  return success();
}

Result<> JobFolders::restore_temp() const {
  if (!platform::is_folder(places_.command_files())) {
    if (!platform::is_folder(places_.temp)) STOKER_TRY(executor::make_temp(places_.temp));
    STOKER_TRY(platform::make_directory(places_.command_files()));
  }
  // Comparing is far cheaper than writing: ext4 flushes a file that was emptied and filled again.
  const auto event_file = places_.event_file();
  const auto existing = platform::read_file(event_file, event_json_.size());
  if (existing && *existing == event_json_) return success();
  STOKER_TRY(platform::make_directory(event_file.parent_path()));
  return platform::write_file(event_file, event_json_);
}

}  // namespace stoker::worker
