#pragma once

#include <boost/asio/ip/address.hpp>
#include <cstdint>
#include <set>
#include <tuple>

namespace stoker::platform::network {

struct Listener {
  bool is_udp = false;
  boost::asio::ip::address address;
  std::uint16_t port = 0;

  bool operator<(const Listener& other) const {
    return std::tie(is_udp, address, port) < std::tie(other.is_udp, other.address, other.port);
  }
};

// Where the real machine listens, but for the ports that are kept from jobs.
std::set<Listener> machine_listeners();

}  // namespace stoker::platform::network
