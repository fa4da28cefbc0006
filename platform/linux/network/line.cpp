#include "platform/linux/network/line.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstddef>
#include <cstring>

#include "common/text/text.hpp"
#include "platform/linux/machine/accounts.hpp"

namespace stoker::platform::network {
namespace {

constexpr std::size_t kLongestText = 1024;
constexpr std::size_t kMostFiles = 2;

struct Envelope {
  explicit Envelope(std::string& text) : content{text.data(), text.size()} {
    header.msg_iov = &content;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    header.msg_controllen = control.size();
  }

  iovec content;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(kMostFiles * sizeof(int))> control{};
  msghdr header{};
};

Result<Descriptor> named_socket(std::string_view name, int type,
                                int (*call)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  const auto length = name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length);
  Descriptor socket(::socket(AF_UNIX, type | SOCK_CLOEXEC, 0));
  if (!socket || call(socket.get(), reinterpret_cast<const sockaddr*>(&address), size) != 0)
    return call_error("reach the network's helper");
  return socket;
}

}  // namespace

Result<> send_message(int line, std::string text, const std::vector<int>& files) {
  Envelope envelope(text);
  const auto size = files.size() * sizeof(int);
  auto* rights = reinterpret_cast<cmsghdr*>(envelope.control.data());
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  rights->cmsg_len = CMSG_LEN(size);
  if (!files.empty()) std::memcpy(CMSG_DATA(rights), files.data(), size);
  envelope.header.msg_controllen = files.empty() ? 0 : CMSG_SPACE(size);
  if (despite_signals([&] { return ::sendmsg(line, &envelope.header, MSG_NOSIGNAL); }) < 0)
    return call_error("reach the network's helper");
  return success();
}

bool becomes_readable(int descriptor, Duration limit) {
  pollfd watched{descriptor, POLLIN, 0};
  return despite_signals([&] { return ::poll(&watched, 1, static_cast<int>(limit.count())); }) > 0;
}

Result<Message> receive_message(int line, Duration limit) {
  if (!becomes_readable(line, limit)) return machine_error("the network's helper does not answer");
  Message message{std::string(kLongestText, '\0'), {}};
  Envelope envelope(message.text);
  const auto length =
      despite_signals([&] { return ::recvmsg(line, &envelope.header, MSG_CMSG_CLOEXEC); });
  if (length <= 0) return machine_error("the network's helper has ended");
  message.text.resize(static_cast<std::size_t>(length));
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header)) {
    for (std::size_t at = 0; CMSG_LEN(at) < rights->cmsg_len; at += sizeof(int)) {
      int file = -1;
      std::memcpy(&file, CMSG_DATA(rights) + at, sizeof file);
      message.files.emplace_back(file);
    }
  }
  return message;
}

Result<Descriptor> bind_name(std::string_view name, int type) {
  return named_socket(name, type, ::bind);
}

Result<Descriptor> connect_to_name(std::string_view name, int type) {
  return named_socket(name, type, ::connect);
}

std::string name_for_kept_port(std::uint16_t port) {
  return concat("stoker-control-", port);
}

}  // namespace stoker::platform::network
