#include "platform/private_network.hpp"

namespace stoker::platform {
namespace {

Error no_private_networks() {
  return machine_error("Windows has no private networks for processes");
}

}  // namespace

Result<std::unique_ptr<OfferedNetwork>> OfferedNetwork::start(const Path& /*stoker*/,
                                                              const std::string& /*job_user*/) {
  return no_private_networks();
}

Result<> serve_network(const std::string& /*job_user*/) {
  return no_private_networks();
}

bool is_network_helper(const ProcessEntry& /*process*/) {
  return false;
}

Result<> claim_network(const std::string& /*ticket*/) {
  return no_private_networks();
}

std::optional<std::intptr_t> socket_of_real_machine() {
  return std::nullopt;
}

void keep_port_from_jobs(std::uint16_t /*port*/) {}

}  // namespace stoker::platform
