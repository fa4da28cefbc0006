#pragma once

#include "agent/queue/forges/forge.hpp"
#include "common/http/client.hpp"

namespace stoker::queue {

// Also for Forgejo. If there are `labels`, its queues have those and not their registration's.
std::unique_ptr<Forge> gitea_forge(http::Client& client, Strings labels);

}  // namespace stoker::queue
