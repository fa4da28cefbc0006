#pragma once

#include "agent/queue/forges/forge.hpp"
#include "common/http/client.hpp"

namespace stoker::queue {

// Also for Forgejo.
std::unique_ptr<Forge> gitea_forge(http::Client& client);

}  // namespace stoker::queue
