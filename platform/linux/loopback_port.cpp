#include "platform/loopback_port.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include "common/text/text.hpp"
#include "platform/linux/descriptor.hpp"

namespace stoker::platform {

Result<LoopbackPort> listen_on_loopback() {
  Descriptor listener(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof address;
  auto* general = reinterpret_cast<sockaddr*>(&address);
  if (!listener || ::bind(listener.get(), general, size) != 0 ||
      ::listen(listener.get(), SOMAXCONN) != 0 ||
      ::getsockname(listener.get(), general, &size) != 0)
    return machine_error(concat("cannot listen on 127.0.0.1: ", last_error().message()));
  return LoopbackPort{listener.release(), ntohs(address.sin_port)};
}

}  // namespace stoker::platform
