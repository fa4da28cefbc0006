#include "platform/linux/network/listeners.hpp"

#include <ifaddrs.h>
#include <netinet/in.h>

#include <array>
#include <charconv>
#include <cstring>
#include <fstream>
#include <optional>
#include <sstream>

#include "common/text/text.hpp"
#include "platform/linux/network/line.hpp"

namespace stoker::platform::network {
namespace {

namespace ip = boost::asio::ip;

constexpr std::string_view kListening = "0A";
constexpr std::string_view kUnconnected = "07";
constexpr std::uint16_t kFirstClientPort = 32768;

template <class Number>
Number from_hex(std::string_view digits) {
  Number number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number, 16);
  return number;
}

// The kernel prints each four bytes as a number of this machine's.
template <class Address>
Address address_in(std::string_view digits) {
  typename Address::bytes_type bytes{};
  for (std::size_t at = 0; at < bytes.size() && 2 * at < digits.size(); at += 4) {
    const auto word = from_hex<std::uint32_t>(digits.substr(2 * at, 8));
    std::memcpy(&bytes.at(at), &word, sizeof word);
  }
  return Address(bytes);
}

Listener listener_in(std::string_view field, bool is_udp) {
  const auto [host, port] = split_once(field, ":").value_or(Halves());
  Listener found{is_udp, address_in<ip::address_v4>(host), from_hex<std::uint16_t>(port)};
  if (host.size() <= 8) return found;
  const auto address = address_in<ip::address_v6>(host);
  found.address = address;
  if (address.is_v4_mapped()) found.address = ip::make_address_v4(ip::v4_mapped, address);
  return found;
}

std::vector<ip::address> own_ipv4_addresses() {
  std::vector<ip::address> addresses;
  ifaddrs* all = nullptr;
  if (::getifaddrs(&all) != 0) return addresses;
  for (const auto* one = all; one != nullptr; one = one->ifa_next) {
    if (one->ifa_addr == nullptr || one->ifa_addr->sa_family != AF_INET) continue;
    const auto* address = reinterpret_cast<const sockaddr_in*>(one->ifa_addr);
    addresses.emplace_back(ip::address_v4(ntohl(address->sin_addr.s_addr)));
  }
  ::freeifaddrs(all);
  return addresses;
}

std::vector<Listener> read_sockets(const char* name, bool is_udp) {
  std::vector<Listener> found;
  std::ifstream table(concat("/proc/net/", name));
  std::string row;
  std::getline(table, row);
  while (std::getline(table, row)) {
    std::array<std::string, 4> fields;  // Number, here, there and state.
    std::istringstream words(row);
    for (auto& field : fields) words >> field;
    if (fields[3] == (is_udp ? kUnconnected : kListening)) {
      found.push_back(listener_in(fields[1], is_udp));
    } else if (!is_udp) {
      break;  // The connections follow, of which there may be very many.
    }
  }
  return found;
}

void add_tcp(std::set<Listener>& all, const Listener& listener) {
  if (connect_to_name(name_for_kept_port(listener.port), SOCK_DGRAM)) return;
  all.insert(listener);
  // The table does not say whether it takes IPv4 too, but most do.
  if (listener.address.is_unspecified()) all.insert({false, ip::address_v4::any(), listener.port});
}

// An answer must come from the address that was called, so each gets a socket of its own.
void add_udp(std::set<Listener>& all, const Listener& listener,
             std::optional<std::vector<ip::address>>& own) {
  if (!listener.address.is_unspecified()) {
    all.insert(listener);
  } else if (listener.port < kFirstClientPort) {
    if (!own) own = own_ipv4_addresses();
    for (const auto& address : *own) all.insert({true, address, listener.port});
    if (listener.address.is_v6()) all.insert({true, ip::address_v6::loopback(), listener.port});
  }
}

}  // namespace

std::set<Listener> machine_listeners() {
  std::set<Listener> all;
  for (const char* name : {"tcp", "tcp6"}) {
    for (const auto& listener : read_sockets(name, false)) add_tcp(all, listener);
  }
  std::optional<std::vector<ip::address>> own;
  for (const char* name : {"udp", "udp6"}) {
    for (const auto& listener : read_sockets(name, true)) add_udp(all, listener, own);
  }
  return all;
}

}  // namespace stoker::platform::network
