// Jobs on Windows have no containers, and their machines no mounts.
#include "platform/socket_proxy.hpp"
#include "platform/stream_joiner.hpp"

namespace stoker::platform {

Result<bool> provide_stream_joiner(const Path& /*file*/) {
  return false;
}

Result<std::shared_ptr<SocketProxy>> SocketProxy::listen(const Path& /*file*/) {
  return machine_error("Windows cannot put one socket in the place of another");
}

}  // namespace stoker::platform
