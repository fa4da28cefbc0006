#pragma once

#include "agent/queue/gitea/protocol.hpp"

// Adding runners to Gitea and Forgejo, and removing them.
namespace stoker::queue::gitea {

struct Instance {
  std::string url;
  std::string product;  // "Gitea" or "Forgejo".
};

// The instance at `url`, or the one to which that repository or owner belongs. It sends no token.
// Nothing if the server answers, but as something else.
Task<Result<std::optional<Instance>>> find_instance(http::Client& client, std::string url);

// Gives `wanted` with its identity. It tries once, since a second try could make a second runner.
Task<Result<Registration>> add_runner(http::Client& client, Registration wanted, std::string token);

// For a runner that was made on Forgejo's page. `wanted` has its uuid and token, and is given back
// with what else the server knows of it.
Task<Result<Registration>> connect_runner(http::Client& client, Registration wanted);

// The runner protocol cannot do this, so it takes a user's access token. `owner` is "ORG" or
// "OWNER/REPO", for a runner of those whose user is no administrator, and else empty.
Task<Result<>> remove_runner(http::Client& client, const Registration& runner, std::string token,
                             std::string owner);

}  // namespace stoker::queue::gitea
