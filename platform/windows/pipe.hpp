#pragma once

#include "platform/windows/win32.hpp"

namespace stoker::platform {

struct Pipe {
  Handle reader;
  Handle writer;
};

Result<Pipe> make_plain_pipe();

// Our end is overlapped, for the event loop. The child's end blocks, as programs expect.
enum class OurEnd : std::uint8_t { reader, writer };
Result<Pipe> make_overlapped_pipe(OurEnd ours);

}  // namespace stoker::platform
