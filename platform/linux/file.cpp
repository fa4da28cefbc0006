#include "platform/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/text/text.hpp"
#include "platform/linux/descriptor.hpp"

namespace stoker::platform {
namespace {

int flags_for(File::Mode mode) {
  switch (mode) {
    case File::Mode::read: return O_RDONLY | O_NONBLOCK;
    case File::Mode::read_stream: return O_RDONLY;
    case File::Mode::overwrite: return O_WRONLY | O_CREAT | O_TRUNC | O_NONBLOCK;
    case File::Mode::append_private: break;
  }
  return O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW;
}

int fd(std::intptr_t handle) {
  return static_cast<int>(handle);
}

}  // namespace

Result<File> File::open(const Path& path, Mode mode) {
  const mode_t access = mode == Mode::append_private ? 0600 : 0666;
  const int flags = flags_for(mode) | O_CLOEXEC | O_NOCTTY;
  Descriptor opened(despite_signals([&] { return ::open(path.c_str(), flags, access); }));
  if (!opened) return file_error((flags & O_CREAT) != 0 ? "write" : "read", path, last_error());
  if (struct stat status{};
      mode == Mode::read && (::fstat(opened.get(), &status) != 0 || !S_ISREG(status.st_mode))) {
    return machine_error(concat("cannot read ", path.string(), ": it is not a regular file"));
  }
  return File(opened.release(), path);
}

File::~File() {
  if (handle_ != kClosed) ::close(fd(handle_));
}

Result<std::size_t> File::read(std::span<char> buffer) {
  const auto count =
      despite_signals([&] { return ::read(fd(handle_), buffer.data(), buffer.size()); });
  if (count < 0) return file_error("read", path_, last_error());
  return static_cast<std::size_t>(count);
}

Result<> File::seek(std::uint64_t offset) {
  if (::lseek(fd(handle_), static_cast<off_t>(offset), SEEK_SET) >= 0) return success();
  return file_error("seek in", path_, last_error());
}

Result<> File::write(std::string_view bytes) {
  if (const auto error = write_all(fd(handle_), bytes)) return file_error("write", path_, error);
  return success();
}

Result<> File::sync() {
  if (::fdatasync(fd(handle_)) == 0) return success();
  return file_error("sync", path_, last_error());
}

Result<std::uint64_t> File::size() const {
  struct stat status{};
  if (::fstat(fd(handle_), &status) != 0) return file_error("examine", path_, last_error());
  return static_cast<std::uint64_t>(status.st_size);
}

Result<bool> File::try_lock(Sharing sharing) {
  const int kind = sharing == Sharing::shared ? LOCK_SH : LOCK_EX;
  if (::flock(fd(handle_), kind | LOCK_NB) == 0) return true;
  if (errno == EWOULDBLOCK) return false;
  return file_error("lock", path_, last_error());
}

}  // namespace stoker::platform
