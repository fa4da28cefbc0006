#include "agent/executor/host/host_executor.hpp"

#include "agent/fetch/file_work.hpp"
#include "platform/files.hpp"

namespace stoker::executor {
namespace {

using platform::Command;
using platform::OutputHandler;

Error no_containers_here() {
  return input_error("This runner has no containers", "Run this job on another runner.");
}

bool is_empty_folder(const Path& path) {
  const auto entries = platform::list_directory(path);
  return entries && entries->empty();
}

class HostExecutor final : public Executor {
 public:
  HostExecutor(EventLoop& loop, Duration grace) : loop_(loop), grace_(grace) {}

  void set_places(const Places& places) override { temp_ = places.temp; }

  Result<bool> plan(const Demands& demands, Log& /*log*/) override {
    if (demands.container.truthy() || demands.services.truthy()) return no_containers_here();
    return false;
  }

  Task<Result<Object>> prepare(Log& /*log*/, StopToken& /*stop*/) override { co_return Object(); }

  [[nodiscard]] const Surroundings& surroundings() const override { return surroundings_; }

  Task<Result<Exit>> exec(const Command& command, const OutputHandler& on_output, Log& /*log*/,
                          StopToken& stop) override {
    return exec_tool(command, on_output, stop);
  }

  Task<Result<Exit>> exec_tool(const Command& command, const OutputHandler& on_output,
                               StopToken& stop) override {
    return run_process(loop_, command, on_output, stop, grace_);
  }

  Task<Result<Path>> find_node(int /*major*/, const NodeSource& source) override {
    return source();
  }

  Task<Result<Image>> provide_image(const ImageSource& /*source*/, Log& /*log*/,
                                    StopToken& /*stop*/) override {
    co_return no_containers_here();
  }

  Task<Result<Exit>> exec_image(const Image& /*image*/, const ImageCommand& /*command*/,
                                const OutputHandler& /*on_output*/, Log& /*log*/,
                                StopToken& /*stop*/) override {
    co_return no_containers_here();
  }

  Task<> reclaim_workspace(Log& /*log*/) override { co_return; }
  [[nodiscard]] bool has_containers() const override { return false; }
  Task<> remove_containers(Log& /*log*/) override { co_return; }
  Task<> recover(Log& /*log*/) override { co_return; }

  Task<> teardown(Log& log) override {
    if (temp_.empty()) co_return;
    const StopToken never;  // The folder may hold secrets.
    const auto removed = co_await fetch::remove_off_loop(temp_, never);
    // A mount point can only be emptied.
    if (!removed && !is_empty_folder(temp_)) log.warning(removed.error().one_line());
  }

 private:
  EventLoop& loop_;
  Duration grace_;
  Path temp_;
  Surroundings surroundings_;
};

}  // namespace

std::unique_ptr<Executor> make_host_executor(EventLoop& loop, Duration grace) {
  return std::make_unique<HostExecutor>(loop, grace);
}

}  // namespace stoker::executor
