#pragma once

#include "agent/fetch/supplier.hpp"

namespace stoker::fetch {

// How the name of a file with a token starts, which a checkout's configuration includes.
inline constexpr std::string_view kCredentialsFilePrefix = "git-credentials-";

enum class Submodules : std::uint8_t { none, direct, recursive };

struct CheckoutRequest {
  Path directory;
  Remote remote;
  RefRequest wanted;             // With neither a ref nor a commit, the default branch.
  bool is_working_tree = false;  // The job's, in place of the remote.
  bool clean = true;
  Submodules submodules = Submodules::none;
};

struct CheckedOut {
  std::string ref;
  std::string commit;
};

// A request's directory, and whether a checkout has failed because that could not be emptied.
class CheckoutFolder {
 public:
  explicit CheckoutFolder(Path path) : path_(std::move(path)) {}

  Task<Result<>> make_empty(const StopToken& stop);
  [[nodiscard]] bool has_leftovers() const { return has_leftovers_; }

 private:
  Path path_;
  bool has_leftovers_ = false;
};

// Leaves what actions/checkout would. It owes nothing to the mirror afterwards.
Task<Result<CheckedOut>> check_out(const Context& context, const CheckoutRequest& request,
                                   CheckoutFolder& folder);

// With it, a submodule that names the server by SSH is fetched over HTTPS, with the token.
StringMap ssh_rewrite_for(std::string_view server_url);

}  // namespace stoker::fetch
