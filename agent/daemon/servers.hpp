#pragma once

#include "agent/queue/forges/forges.hpp"
#include "agent/settings/settings.hpp"

namespace stoker::daemon {

// The way to the servers of a runner's folder, as its settings say.
class ServerAccess {
 public:
  ServerAccess(EventLoop& loop, const settings::Settings& settings);

  [[nodiscard]] const queue::Forges& forges() const { return forges_; }

 private:
  http::Client client_;
  queue::Forges forges_;
};

// A queue for each of the folder's registrations.
using ServerQueues = std::vector<std::unique_ptr<queue::ServerQueue>>;
Result<ServerQueues> open_server_queues(const ServerAccess& access, const Path& directory);
// How many jobs they were registered to run at once, and at least one.
int registered_slots(const ServerQueues& servers);

}  // namespace stoker::daemon
