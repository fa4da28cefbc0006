#pragma once

#include "agent/queue/github/protocol.hpp"
#include "agent/queue/server_queue.hpp"
#include "agent/settings/settings.hpp"

namespace stoker::daemon {

// The way to the servers of a runner's folder, as its settings say.
class ServerAccess {
 public:
  ServerAccess(EventLoop& loop, const settings::Settings& settings);

  [[nodiscard]] http::Client& client() const { return github_.client(); }
  [[nodiscard]] const queue::github::Protocol& github() const { return github_; }

 private:
  http::Client client_;
  queue::github::Protocol github_;
};

// A queue for each of the folder's registrations.
using ServerQueues = std::vector<std::unique_ptr<queue::ServerQueue>>;
Result<ServerQueues> open_server_queues(const ServerAccess& access, const Path& directory);
// How many jobs they were registered to run at once, and at least one.
int registered_slots(const ServerQueues& servers);

// Stores a JIT configuration as the folder's registration. The folder's lock must be held.
Result<> adopt_jit_configuration(std::string_view encoded, const Path& directory);

}  // namespace stoker::daemon
