// The process that makes one private network, and serves it until its job has ended.
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>
#include <cstdlib>
#include <map>

#include "common/text/text.hpp"
#include "platform/linux/network/forwarder.hpp"
#include "platform/linux/network/line.hpp"
#include "platform/linux/network/pasta.hpp"
#include "platform/private_network.hpp"
#include "platform/system.hpp"

namespace stoker::platform {
namespace network {
namespace {

// Nothing announces a new listener.
constexpr Duration kLookEvery = std::chrono::milliseconds(500);
constexpr Duration kLongestWaitForKey = std::chrono::seconds(30);

class Helper {
 public:
  Helper(const Pasta& pasta, Descriptor line) : pasta_(pasta), line_(context_, line.release()) {}

  void run() {
    keep_looking();
    await_request();
    context_.run();
  }

 private:
  void follow_machine() {
    auto wanted = machine_listeners();
    std::erase_if(forwarders_, [&](const auto& entry) {
      if (wanted.erase(entry.first) > 0) return false;
      entry.second->close();
      return true;
    });
    if (wanted.empty()) return;
    std::map<Listener, Descriptor> sockets;
    pasta_.within([&] {
      for (const auto& listener : wanted)
        sockets.emplace(listener, Forwarder::socket_for(listener));
    });
    for (auto& [listener, socket] : sockets) {
      if (socket) forwarders_[listener] = Forwarder::start(context_, listener, std::move(socket));
    }
  }

  void keep_looking() {
    follow_machine();
    timer_.expires_after(kLookEvery);
    timer_.async_wait([this](const boost::system::error_code& /*error*/) { keep_looking(); });
  }

  Result<> answer() {
    const int line = line_.native_handle();
    if (!becomes_readable(line, Duration::zero())) return success();
    STOKER_LET(asked, receive_message(line, Duration::zero()));
    Descriptor socket;
    if (asked.text == kLookAtPorts) follow_machine();
    if (asked.text == kMakeSocket)
      socket = Descriptor(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    return send_message(line, std::string(kDone),
                        socket ? std::vector{socket.get()} : std::vector<int>());
  }

  void await_request() {
    line_.async_wait(asio::posix::descriptor_base::wait_read,
                     [this](const boost::system::error_code& error) {
                       if (error || !answer()) return context_.stop();
                       await_request();
                     });
  }

  const Pasta& pasta_;
  asio::io_context context_{1};
  asio::posix::stream_descriptor line_;
  asio::steady_timer timer_{context_};
  std::map<Listener, std::shared_ptr<Forwarder>> forwarders_;
};

// Invalid if the daemon has let go first.
Descriptor await_worker(const std::string& key) {
  while (true) {
    std::array<pollfd, 2> watched{{{STDIN_FILENO, POLLIN, 0}, {STDOUT_FILENO, 0, 0}}};
    despite_signals([&] { return ::poll(watched.data(), watched.size(), -1); });
    if (watched[0].revents != POLLIN) return Descriptor();
    Descriptor line(::accept4(STDIN_FILENO, nullptr, nullptr, SOCK_CLOEXEC));
    if (!line) return line;
    if (const auto said = receive_message(line.get(), kLongestWaitForKey);
        said && said->text == key)
      return line;
  }
}

// Each of a job's connections takes one here or in pasta.
void allow_most_descriptors() {
  if (rlimit limit{}; ::getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &limit);
  }
}

}  // namespace
}  // namespace network

Result<> serve_network(const std::string& job_user) {
  using network::Pasta;
  ::prctl(PR_SET_NAME, network::kHelperName.data());
  const auto key = environment().get(network::kKeyVariable);
  if (key.empty()) return input_error("only a daemon can start this");
  network::allow_most_descriptors();
  STOKER_LET(account, Identity::of(job_user));
  auto pasta = Pasta::start(account);
  auto line = network::await_worker(key);
  if (!line) return success();
  ::shutdown(STDIN_FILENO, SHUT_RDWR);
  // It may have been long ago, before the machine had a route.
  if (!pasta || (*pasta)->has_ended()) pasta = Pasta::start(account);
  const auto ready = pasta ? (*pasta)->take_over() : pasta.error();
  if (!ready)
    return network::send_message(line.get(),
                                 concat(ready.error().message, "\n", ready.error().advice));
  STOKER_TRY(network::send_message(line.get(), std::string(network::kDone),
                                   {(*pasta)->user_namespace(), (*pasta)->network_namespace()}));
  network::Helper(**pasta, std::move(line)).run();
  return success();
}

}  // namespace stoker::platform
