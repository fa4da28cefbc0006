#include "platform/windows/pipe.hpp"

#include "common/crypto/crypto.hpp"
#include "common/text/text.hpp"
#include "platform/windows/security.hpp"

namespace stoker::platform {

Result<Pipe> make_plain_pipe() {
  HANDLE reader = nullptr;
  HANDLE writer = nullptr;
  if (!::CreatePipe(&reader, &writer, nullptr, 0)) return cannot("create a pipe");
  return Pipe{Handle(reader), Handle(writer)};
}

// Only a named pipe can be overlapped.
Result<Pipe> make_overlapped_pipe(OurEnd ours) {
  constexpr DWORD kCapacity = 64 * 1024;
  const bool we_read = ours == OurEnd::reader;
  const auto name = widen(concat(R"(\\.\pipe\stoker-)", random_hex(16)));
  const DWORD direction = we_read ? PIPE_ACCESS_INBOUND : PIPE_ACCESS_OUTBOUND;
  Handle near_end(::CreateNamedPipeW(
      name.c_str(), direction | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
      PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS, 1, kCapacity, kCapacity, 0, owner_only()));
  if (!near_end) return cannot("create a pipe");
  // Node and MSYS ask for a pipe's attributes, and change them.
  const DWORD access =
      (we_read ? GENERIC_WRITE : GENERIC_READ) | FILE_READ_ATTRIBUTES | FILE_WRITE_ATTRIBUTES;
  Handle far_end(::CreateFileW(name.c_str(), access, 0, nullptr, OPEN_EXISTING, 0, nullptr));
  if (!far_end) return cannot("open a pipe");
  if (we_read) return Pipe{std::move(near_end), std::move(far_end)};
  return Pipe{std::move(far_end), std::move(near_end)};
}

}  // namespace stoker::platform
