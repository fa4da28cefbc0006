#include "agent/executor/fresh/engine_socket.hpp"

#include "platform/files.hpp"
#include "platform/machine.hpp"

namespace stoker::executor::fresh {

std::optional<Path> engine_socket(const Environment& runners) {
  std::vector<Path> candidates{kUsualEngineSocket,
                               Path(runners.get("XDG_RUNTIME_DIR")) / "docker.sock"};
  if (const auto& host = runners.get("DOCKER_HOST"); !host.empty())
    candidates = {replace_all(host, "unix://", "")};
  for (const auto& socket : candidates) {
    if (socket.is_absolute() && platform::may_write(socket)) return platform::resolve(socket);
  }
  return std::nullopt;
}

}  // namespace stoker::executor::fresh
