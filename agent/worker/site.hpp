#pragma once

#include "agent/worker/path_map.hpp"
#include "agent/worker/step/shell.hpp"
#include "platform/process.hpp"

namespace stoker::worker {

class RunningStep;

// Where a step's programs run: this machine, or the job's container. The step's files are on this
// machine either way.
class Site {
 public:
  virtual ~Site() = default;

  [[nodiscard]] virtual PathMap paths() const = 0;
  // Whether a program there finds this machine's `file` under the same name.
  [[nodiscard]] virtual bool shares(const Path& file) const = 0;
  // The variables whose values there would mislead a program on this machine.
  [[nodiscard]] virtual Strings own_variables() const = 0;
  // What a step's variables are added to.
  [[nodiscard]] virtual StringMap base_environment(const RunningStep& step) const = 0;

  // `wanted` is a step's `shell`, and may be empty.
  [[nodiscard]] virtual Result<Shell> find_shell(const RunningStep& step,
                                                 const std::string& wanted) const = 0;
  virtual Task<Result<Path>> find_node(RunningStep& step, int major) = 0;

  // As supervise(). The folder and the variables' values are this machine's, and are translated.
  virtual Task<Result<int>> run(RunningStep& step, const platform::Command& command,
                                const platform::OutputHandler& on_output) = 0;
};

std::shared_ptr<Site> host_site();

}  // namespace stoker::worker
