#include "agent/daemon/supervisor/spare_worker.hpp"

#include "platform/files.hpp"
#include "platform/processors.hpp"
#include "platform/system.hpp"

namespace stoker::daemon {

SpareWorker::SpareWorker(EventLoop& loop, const settings::Settings& settings, const Path& scratch)
    : output_(journal::JobFolder(scratch).worker_output()) {
  const auto program = platform::own_executable();
  if (!program) return;
  // Not in the scratch folder, which Windows could then not remove.
  const platform::Command command{
      *program, {"worker", "-"}, scratch.root_path(), settings.environment};
  auto started = platform::DetachedProcess::start(loop, command, output_);
  if (!started) return;
  process_ = std::move(*started);
  platform::make_way_for(process_->id().pid);
}

std::unique_ptr<platform::DetachedProcess> SpareWorker::take(const journal::JobFolder& folder) {
  if (process_ && !platform::rename(output_, folder.worker_output())) process_.reset();
  return std::move(process_);
}

std::string SpareWorker::preface(const journal::JobFolder& folder) {
  return folder.path().string() + '\0';
}

}  // namespace stoker::daemon
