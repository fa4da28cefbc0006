#pragma once

#include "agent/executor/fresh/layout.hpp"

// The engine mounts paths of the real machine. So a job with mounts of its own gets a socket that
// stands in for the engine's, and what it asks to mount is renamed or refused on the way.
namespace stoker::executor::fresh {

// Outside. Plans the mounts of both sockets.
Result<> add_stand_in_socket(const Path& engines, Layout& layout);
// Inside, where the job's links and changes can be seen. It does nothing if there is none.
void serve_stand_in_socket(EventLoop& loop, const Layout& layout);

}  // namespace stoker::executor::fresh
