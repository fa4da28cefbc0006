#pragma once

#include "agent/queue/forges/forge.hpp"
#include "agent/queue/github/protocol.hpp"

namespace stoker::queue {

std::unique_ptr<Forge> github_forge(github::Protocol protocol);

// Stores a JIT configuration as the registration of `directory`, whose lock must be held.
Result<> adopt_jit_configuration(std::string_view encoded, const Path& directory);

}  // namespace stoker::queue
