#include "platform/disk_room.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <array>

#include "platform/linux/descriptor.hpp"

namespace stoker::platform {
namespace {

Descriptor open_nameless_in(const Path& folder) {
  return Descriptor(::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600));
}

class AllocatedRoom final : public HeldRoom {
 public:
  explicit AllocatedRoom(Descriptor file) : file_(std::move(file)) {}

  void hold(std::uint64_t begin, std::uint64_t end) override {
    despite_signals([&] {
      return ::fallocate(file_.get(), FALLOC_FL_KEEP_SIZE, static_cast<off_t>(begin),
                         static_cast<off_t>(end - begin));
    });
  }

  void release() override {
    if (struct stat status{}; ::fstat(file_.get(), &status) == 0)
      despite_signals([&] { return ::ftruncate(file_.get(), status.st_size); });
  }

 private:
  Descriptor file_;
};

}  // namespace

std::unique_ptr<HeldRoom> HeldRoom::for_file(const Path& file) {
  return std::make_unique<AllocatedRoom>(
      Descriptor(::open(file.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)));
}

std::unique_ptr<HeldRoom> HeldRoom::for_disk_of(const Path& folder) {
  return std::make_unique<AllocatedRoom>(open_nameless_in(folder));
}

Inodes inodes_at(const Path& folder) {
  struct statvfs disk{};
  if (::statvfs(folder.c_str(), &disk) != 0) return {};
  return {disk.f_favail, disk.f_files};
}

std::error_code ask_to_write_in(const Path& folder) {
  // The "." has a file that stands in its place refused too.
  if (::faccessat(AT_FDCWD, (folder / ".").c_str(), W_OK | X_OK, AT_EACCESS) == 0) return {};
  return last_error();
}

std::error_code try_to_write_in(const Path& folder) {
  // A smaller one may be kept in its inode.
  static constexpr std::array<char, 4096> kBlock{};
  const auto file = open_nameless_in(folder);
  if (file) return write_all(file.get(), {kBlock.data(), kBlock.size()});
  const bool is_unable = errno == EOPNOTSUPP || errno == EISDIR || errno == EINVAL;
  return is_unable ? std::error_code() : last_error();
}

bool is_lack_of_room(const std::error_code& error) {
  return error.value() == ENOSPC || error.value() == EDQUOT;
}

}  // namespace stoker::platform
