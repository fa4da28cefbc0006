#include "agent/fetch/tools/node.hpp"
#include "agent/worker/site.hpp"
#include "agent/worker/step/script_step.hpp"
#include "agent/worker/step/step_process.hpp"
#include "agent/worker/step/step_tools.hpp"

namespace stoker::worker {
namespace {

class HostSite final : public Site {
 public:
  [[nodiscard]] PathMap paths() const override { return {}; }
  [[nodiscard]] bool shares(const Path& /*file*/) const override { return true; }
  [[nodiscard]] Strings own_variables() const override { return {}; }

  [[nodiscard]] StringMap base_environment(const RunningStep& step) const override {
    return step.job.runner_environment;
  }

  [[nodiscard]] Result<Shell> find_shell(const RunningStep& step,
                                         const std::string& wanted) const override {
    return first_shell_found(wanted.empty() ? default_shells() : Strings{wanted},
                             step.job.search_path());
  }

  Task<Result<Path>> find_node(RunningStep& step, int major) override {
    StepTools tools(step);
    co_return co_await tools.watching(fetch::provide_node(tools.context(), major));
  }

  Task<Result<int>> run(RunningStep& step, const platform::Command& command,
                        const platform::OutputHandler& on_output) override {
    return supervise(step, command, on_output);
  }
};

}  // namespace

std::shared_ptr<Site> host_site() {
  return std::make_shared<HostSite>();
}

}  // namespace stoker::worker
