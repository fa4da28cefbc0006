#include "platform/loopback_port.hpp"

#include "platform/windows/win32.hpp"

namespace stoker::platform {

// Asio has started Winsock.
Result<LoopbackPort> listen_on_loopback() {
  const SOCKET listener = ::socket(AF_INET, SOCK_STREAM, IPPROTO_TCP);
  if (listener == INVALID_SOCKET) return cannot("make a socket");
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  int size = sizeof address;
  auto* general = reinterpret_cast<sockaddr*>(&address);
  if (::bind(listener, general, size) == 0 && ::listen(listener, SOMAXCONN) == 0 &&
      ::getsockname(listener, general, &size) == 0)
    return LoopbackPort{static_cast<std::intptr_t>(listener), ntohs(address.sin_port)};
  const auto failure = cannot("listen on 127.0.0.1");
  ::closesocket(listener);
  return failure;
}

}  // namespace stoker::platform
