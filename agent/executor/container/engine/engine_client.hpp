#pragma once

#include "agent/executor/environment.hpp"
#include "agent/executor/process.hpp"

namespace stoker::executor::containers {

// Runs the command line of Docker or Podman. No other code starts it.
class EngineClient {
 public:
  struct Call {
    Path program;  // From find().
    Strings arguments;
    Environment variables;  // On top of the runner's.
    Duration limit{};       // 0 for none.
    platform::UserLink* user = nullptr;
  };

  virtual ~EngineClient() = default;

  // On the runner's own PATH.
  virtual Task<std::optional<Path>> find(std::string name) = 0;
  // Sees that what a volume names is there, and is no link. The job may see other files than the
  // engine does.
  virtual Task<Result<>> prepare_source(Path source, bool is_socket) = 0;
  // A stop, or the limit, ends the client and not its work in the engine. It then has no exit code.
  virtual Task<Result<Exit>> run(const Call& call, const platform::OutputHandler& on_output,
                                 StopToken& stop) = 0;
};

// One that starts it from this process.
std::unique_ptr<EngineClient> make_engine_client(EventLoop& loop, Environment runners);

}  // namespace stoker::executor::containers
