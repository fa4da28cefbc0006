#include "platform/file_facts.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "platform/files.hpp"
#include "platform/linux/descriptor.hpp"
#include "platform/owner.hpp"

namespace stoker::platform {
namespace {

constexpr std::int64_t kNanoseconds = 1'000'000'000;

FileFacts::Kind kind_of(mode_t mode) {
  if (S_ISREG(mode)) return FileFacts::Kind::file;
  if (S_ISDIR(mode)) return FileFacts::Kind::folder;
  return S_ISLNK(mode) ? FileFacts::Kind::link : FileFacts::Kind::other;
}

}  // namespace

std::optional<FileFacts> facts_of(const Path& path) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0) return std::nullopt;
  return FileFacts{kind_of(status.st_mode), static_cast<std::uint64_t>(status.st_size),
                   status.st_mtim.tv_sec * kNanoseconds + status.st_mtim.tv_nsec,
                   status.st_mode & ACCESSPERMS};
}

Result<> apply_facts(const Path& path, const FileFacts& facts) {
  const timespec time{facts.modified / kNanoseconds, facts.modified % kNanoseconds};
  const std::array times{time, time};
  if (::chmod(path.c_str(), facts.permissions) == 0 &&
      ::utimensat(AT_FDCWD, path.c_str(), times.data(), 0) == 0) {
    return success();
  }
  return file_error("set the time and mode of", path, last_error());
}

Result<Path> target_of(const Path& link) {
  std::error_code error;
  auto target = std::filesystem::read_symlink(link, error);
  if (error) return file_error("read the link", link, error);
  return target;
}

bool is_own_temporary_folder(const Path& path) {
  struct stat status{};
  return ::lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         status.st_uid == ::geteuid();
}

}  // namespace stoker::platform
