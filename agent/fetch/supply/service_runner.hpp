#pragma once

#include "agent/fetch/program_runner.hpp"
#include "agent/job/gateway.hpp"

namespace stoker::fetch {

// Runs programs outside a fresh machine, for one call of a service. It knows nothing of the job's
// variables, git starts no hook or file monitor under it, and each line for the log is progress.
class ServiceRunner final : public ProgramRunner {
 public:
  ServiceRunner(EventLoop& loop, StringMap environment, Gateway::Progress progress,
                StopToken& stop);

  [[nodiscard]] std::optional<Path> find(std::string_view program) const override;
  [[nodiscard]] std::string variable(std::string_view name) const override {
    return environment_.get(name);
  }
  void say(std::string_view line) override { progress_(Value(line)); }

 private:
  Task<Result<int>> execute(platform::Command command, Echo echo,
                            const platform::OutputHandler& on_output) override;

  EventLoop& loop_;
  StringMap environment_;
  Gateway::Progress progress_;
  StopToken& stop_;
};

}  // namespace stoker::fetch
