#pragma once

#include "agent/fetch/git/mirror.hpp"

namespace stoker::fetch {

// How the name of a file with a token starts, which a checkout's configuration includes.
inline constexpr std::string_view kCredentialsFilePrefix = "git-credentials-";

enum class Submodules : std::uint8_t { none, direct, recursive };

struct CheckoutRequest {
  Path directory;
  Remote remote;
  RefRequest wanted;  // With neither a ref nor a commit, the default branch.
  Path local_source;  // If set, a repository on this machine to fetch from instead.
  bool clean = true;
  Submodules submodules = Submodules::none;
};

struct CheckedOut {
  std::string ref;
  std::string commit;
};

// Leaves what actions/checkout would. It owes nothing to the mirror afterwards.
Task<Result<CheckedOut>> check_out(const Context& context, const CheckoutRequest& request);

// With it, a submodule that names the server by SSH is fetched over HTTPS, with the token.
StringMap ssh_rewrite_for(std::string_view server_url);

}  // namespace stoker::fetch
