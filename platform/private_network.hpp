#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "common/result.hpp"
#include "platform/path.hpp"
#include "platform/process_list.hpp"

// A network namespace for one job. pasta connects it to the world. A helper process, which lasts
// for as long as the job, passes on what is sent to ports on which the machine itself listens.
namespace stoker::platform {

// The helper is this command of stoker's, which takes --job-user.
inline constexpr std::string_view kNetworkCommand = "network";

// One that is being made, or is ready. If it goes before a worker has claimed it, the helper ends.
class OfferedNetwork {
 public:
  // Does not wait. An empty `job_user` is the caller's account.
  static Result<std::unique_ptr<OfferedNetwork>> start(const Path& stoker,
                                                       const std::string& job_user);
  virtual ~OfferedNetwork() = default;

  [[nodiscard]] virtual bool has_ended() const = 0;
  // For claim_network(). It is a secret.
  [[nodiscard]] virtual std::string ticket() const = 0;
};

// The helper's whole life.
Result<> serve_network(const std::string& job_user);
// It may be a daemon's child, but it is no orphan of any job.
bool is_network_helper(const ProcessEntry& process);

// Blocks until it is ready. The machine that this process starts next is in it.
Result<> claim_network(const std::string& ticket);
// For the inside of that machine: a TCP socket for IPv4 in the real machine's network.
std::optional<std::intptr_t> socket_of_real_machine();

// For as long as this process lives, no private network leads to that port.
void keep_port_from_jobs(std::uint16_t port);

}  // namespace stoker::platform
