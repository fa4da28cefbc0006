#pragma once

#include <string>
#include <vector>

#include "common/time.hpp"
#include "platform/linux/descriptor.hpp"

// How a private network's helper is found and spoken to.
//
// It starts with a listening socket for input, and for output a pipe whose other end its daemon
// holds. A worker connects and sends the key. The answer is the two namespaces, or why there are
// none. Requests follow, each with one answer, until the worker's processes have all gone.
namespace stoker::platform::network {

inline constexpr std::string_view kHelperName = "stoker-network";
inline constexpr const char* kKeyVariable = "STOKER_NETWORK_KEY";

inline constexpr std::string_view kLookAtPorts = "ports";
inline constexpr std::string_view kMakeSocket = "socket";
inline constexpr std::string_view kDone = "done";

struct Message {
  std::string text;  // Never empty.
  std::vector<Descriptor> files;
};

Result<> send_message(int line, std::string text, const std::vector<int>& files = {});
Result<Message> receive_message(int line, Duration limit);
bool becomes_readable(int descriptor, Duration limit);

// Abstract Unix sockets, which only the real machine's network has.
Result<Descriptor> bind_name(std::string_view name, int type);
Result<Descriptor> connect_to_name(std::string_view name, int type);

// It is taken while a daemon's control API has that port.
std::string name_for_kept_port(std::uint16_t port);

}  // namespace stoker::platform::network
