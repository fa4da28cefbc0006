#include "platform/linux/machine/settling.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>

#include "platform/files.hpp"
#include "platform/job_user.hpp"
#include "platform/linux/descriptor.hpp"

namespace stoker::platform {
namespace {

// Beyond either, it is cheaper to sync the whole file system.
constexpr std::size_t kMostSyncedSingly = 64;
constexpr std::size_t kMostLookedAt = 20'000;

// Only files' contents can lag: the file system's journal keeps all else in order with the mark.
// Nothing if there are too many, or some cannot be seen.
std::optional<std::vector<Path>> files_written_since(const Path& folder, std::int64_t since) {
  std::vector<Path> written;
  std::error_code error;
  std::size_t count = 0;
  for (std::filesystem::recursive_directory_iterator entry(folder, error), end;
       !error && entry != end; entry.increment(error)) {
    struct stat status{};
    if (::lstat(entry->path().c_str(), &status) != 0) return std::nullopt;
    if (S_ISREG(status.st_mode) && status.st_size > 0 && status.st_ctim.tv_sec >= since)
      written.push_back(entry->path());
    if (written.size() > kMostSyncedSingly || ++count > kMostLookedAt) return std::nullopt;
  }
  if (error) return std::nullopt;
  return written;
}

Descriptor open_to_sync(const Path& path) {
  return Descriptor(::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
}

bool write_out(const LastingFolder& lasting) {
  // If the clock was set back, the files' times say nothing.
  const auto files = lasting.since <= std::time(nullptr)
                         ? files_written_since(lasting.folder, lasting.since)
                         : std::nullopt;
  if (files) {
    // All are begun first, so that one commit serves them.
    for (const auto& file : *files)
      ::sync_file_range(open_to_sync(file).get(), 0, 0, SYNC_FILE_RANGE_WRITE);
    const auto sync = [](const Path& file) { return ::fdatasync(open_to_sync(file).get()) == 0; };
    if (std::ranges::all_of(*files, sync)) return true;
  }
  // A later job has the folder, and will answer for all of it.
  return path_exists(lasting.mark) && ::syncfs(open_to_sync(lasting.folder).get()) == 0;
}

}  // namespace

void settle_lasting_folders(const MachinePlan& plan) {
  // After any failure the marks stay as they are, which is safe.
  static_cast<void>(as_job_user(plan.job_user, [&] {
    for (const auto& lasting : plan.lasting) {
      // A later machine renames the mark, so this cannot vouch for what that one writes.
      if (path_exists(lasting.mark) && write_out(lasting))
        static_cast<void>(platform::rename(lasting.mark, lasting.mark.parent_path() / kCleanMark));
    }
    return success();
  }));
}

}  // namespace stoker::platform
