#include <algorithm>

#include "common/text/text.hpp"
#include "platform/files.hpp"
#include "platform/windows/entries.hpp"
#include "platform/windows/security.hpp"

namespace stoker::platform {
namespace {

HANDLE native(std::intptr_t handle) {
  return reinterpret_cast<HANDLE>(handle);
}

Handle open_as(const Path& path, File::Mode mode) {
  const auto open = [&](DWORD access, SECURITY_ATTRIBUTES* security, DWORD disposition) {
    return Handle(::CreateFileW(long_form(path).c_str(), access, kShareAll, security, disposition,
                                FILE_ATTRIBUTE_NORMAL, nullptr));
  };
  // With no right to write but at the end, each write is an append. Locking takes the right to
  // read.
  constexpr DWORD kAppend = FILE_GENERIC_READ | (FILE_GENERIC_WRITE & ~FILE_WRITE_DATA);
  switch (mode) {
    case File::Mode::overwrite: return open(GENERIC_WRITE, nullptr, CREATE_ALWAYS);
    case File::Mode::append_private: return open(kAppend, owner_only(), OPEN_ALWAYS);
    default: return open(GENERIC_READ, nullptr, OPEN_EXISTING);
  }
}

}  // namespace

Result<File> File::open(const Path& path, Mode mode) {
  Handle opened;
  const auto code = while_held_open(
      [&]() -> DWORD {
        opened = open_as(path, mode);
        return opened ? ERROR_SUCCESS : ::GetLastError();
      },
      Denial::is_final);
  if (!opened) {
    const bool reads = mode == Mode::read || mode == Mode::read_stream;
    return file_error(reads ? "read" : "write", path, windows_error(code));
  }
  if (mode == Mode::read && ::GetFileType(opened.get()) != FILE_TYPE_DISK)
    return machine_error(concat("cannot read ", path.string(), ": it is not a regular file"));
  return File(reinterpret_cast<std::intptr_t>(opened.release()), path);
}

File::~File() {
  if (handle_ != kClosed) ::CloseHandle(native(handle_));
}

Result<std::size_t> File::read(std::span<char> buffer) {
  DWORD count = 0;
  const auto size = static_cast<DWORD>(std::min<std::size_t>(buffer.size(), MAXLONG));
  if (::ReadFile(native(handle_), buffer.data(), size, &count, nullptr) ||
      ::GetLastError() == ERROR_BROKEN_PIPE) {
    return std::size_t{count};
  }
  return file_error("read", path_, last_error());
}

Result<> File::seek(std::uint64_t offset) {
  LARGE_INTEGER place{};
  place.QuadPart = static_cast<LONGLONG>(offset);
  if (::SetFilePointerEx(native(handle_), place, nullptr, FILE_BEGIN)) return success();
  return file_error("seek in", path_, last_error());
}

Result<> File::write(std::string_view bytes) {
  if (const auto error = write_all(native(handle_), bytes))
    return file_error("write", path_, error);
  return success();
}

Result<> File::sync() {
  if (::FlushFileBuffers(native(handle_))) return success();
  return file_error("sync", path_, last_error());
}

Result<std::uint64_t> File::size() const {
  LARGE_INTEGER size{};
  if (!::GetFileSizeEx(native(handle_), &size)) return file_error("examine", path_, last_error());
  return static_cast<std::uint64_t>(size.QuadPart);
}

// Windows' locks keep readers out, so this one is on a byte far past the end.
Result<bool> File::try_lock(Sharing sharing) {
  OVERLAPPED place{};
  place.OffsetHigh = MAXLONG;
  const DWORD kind = sharing == Sharing::shared ? 0 : LOCKFILE_EXCLUSIVE_LOCK;
  if (::LockFileEx(native(handle_), kind | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &place)) return true;
  if (::GetLastError() == ERROR_LOCK_VIOLATION) return false;
  return file_error("lock", path_, last_error());
}

}  // namespace stoker::platform
