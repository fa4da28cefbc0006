#include "platform/linux/machine/private_files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>
#include <set>
#include <span>

#include "common/text/text.hpp"
#include "platform/files.hpp"
#include "platform/linux/machine/mount_calls.hpp"
#include "platform/linux/machine/system_mounts.hpp"

namespace stoker::platform {
namespace {

// What is found is missing in the machine, so that sudo can make it anew. What lies deeper is there
// and cannot be opened. Every job pays for the search, so it goes where packages have such files.
struct Search {
  const char* folder;
  int depth;
};
constexpr std::array kSearches{Search{"/", 1},
                               Search{"/etc", 6},
                               Search{"/var", 3},
                               Search{"/var/cache/apt", 2},
                               Search{"/var/lib/apt", 2},
                               Search{"/var/lib/dpkg/triggers", 1},
                               Search{"/usr/local", 1},
                               Search{"/usr/local/etc", 6},
                               Search{"/usr/share/polkit-1", 1},
                               Search{"/opt", 3}};
// Root could read them all anyway. This keeps its host keys and other services' folders from a job.
constexpr std::array kSearchesForRoot{Search{"/", 1}, Search{"/etc", 1}, Search{"/etc/ssh", 1},
                                      Search{"/etc/ssl", 1}, Search{"/var/lib", 1}};
// Red Hat lets everybody run these, and only root read them.
constexpr std::array kUnreadablePrograms{"/usr/bin/sudo", "/usr/bin/ssh-agent", "/usr/bin/chsh"};
constexpr std::size_t kLargestAccountList = std::size_t{16} * 1024 * 1024;

class Mask {
 public:
  Mask(Path folder, Path mask, const Identity& account)
      : folder_(std::move(folder)), mask_(std::move(mask)), account_(account), ids_(account) {}

  Result<> fill() {
    STOKER_TRY(mirror(folder_));
    for (const auto& place : emptied_places()) {
      if (is_inside(place, folder_) && is_folder(place)) STOKER_TRY(empty(place));
    }
    if (is_inside("/etc", folder_)) STOKER_TRY(write_accounts());
    for (const char* program : kUnreadablePrograms) STOKER_TRY(keep_runnable(program));
    using Searches = std::span<const Search>;
    for (const auto& [start, depth] :
         account_.is_root() ? Searches(kSearchesForRoot) : Searches(kSearches)) {
      if (is_inside(start, folder_)) {
        STOKER_TRY(search(start, depth));
      } else if (folder_.parent_path() == start && depth > 1) {
        STOKER_TRY(search(folder_.native(), depth - 1));
      }
    }
    return success();
  }

 private:
  [[nodiscard]] Path in_mask(const Path& path) const {
    return mask_ / path.lexically_relative(folder_);
  }

  [[nodiscard]] Result<> give(const Path& file, uid_t user, gid_t group, mode_t mode) const {
    if (::chown(file.c_str(), ids_.user_outside(user), ids_.group_outside(group)) == 0 &&
        ::chmod(file.c_str(), mode & ALLPERMS) == 0)
      return success();
    return call_error("mask a private file");
  }

  // The topmost layer that has a folder decides its owner and mode.
  Result<> mirror(const Path& folder) {
    if (!mirrored_.insert(folder.native()).second) return success();
    const auto copy = in_mask(folder);
    if (folder != folder_) {
      STOKER_TRY(mirror(folder.parent_path()));
      if (::mkdir(copy.c_str(), 0700) != 0) return call_error(concat("mask ", folder.native()));
    }
    struct stat real{};
    if (::stat(folder.c_str(), &real) != 0) return call_error(concat("read ", folder.native()));
    return give(copy, real.st_uid, real.st_gid, real.st_mode);
  }

  Result<> empty(const Path& folder) {
    STOKER_TRY(mirror(folder));
    if (::setxattr(in_mask(folder).c_str(), "trusted.overlay.opaque", "y", 1, 0) == 0)
      return success();
    return call_error(concat("mask ", folder.native()));
  }

  Result<> remove(const Path& file) {
    STOKER_TRY(mirror(file.parent_path()));
    if (::mknod(in_mask(file).c_str(), S_IFCHR, 0) == 0 || errno == EEXIST) return success();
    return call_error(concat("mask ", file.native()));
  }

  [[nodiscard]] bool is_private(const struct stat& entry) const {
    const mode_t read = S_ISDIR(entry.st_mode) ? S_IXOTH : S_IROTH;
    if ((entry.st_mode & read) != 0) return false;
    if (account_.is_root()) return true;
    return entry.st_uid != account_.user &&
           ((entry.st_mode & (read << 3)) == 0 ||
            std::ranges::count(account_.groups, entry.st_gid) == 0);
  }

  Result<> search(const std::string& folder, int depth) {
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(folder.c_str()), ::closedir);
    if (!listing) return success();
    struct stat own{};
    ::fstat(::dirfd(listing.get()), &own);
    while (const auto* entry = ::readdir(listing.get())) {
      const std::string_view name = entry->d_name;
      struct stat status{};
      if (entry->d_type == DT_LNK || name == "." || name == ".." ||
          ::fstatat(::dirfd(listing.get()), entry->d_name, &status,
                    AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT) != 0)
        continue;
      const bool is_directory = S_ISDIR(status.st_mode);
      const auto path = [&] { return concat(folder, folder == "/" ? "" : "/", name); };
      if (is_private(status)) {
        STOKER_TRY(is_directory ? empty(path()) : remove(path()));
      } else if (is_directory && depth > 1 && status.st_dev == own.st_dev && !is_replaced(path())) {
        STOKER_TRY(search(path(), depth - 1));
      }
    }
    return success();
  }

  Result<> write(const Path& file, std::string_view text, mode_t mode) {
    STOKER_TRY(mirror(file.parent_path()));
    STOKER_TRY(write_file(in_mask(file), text));
    return give(in_mask(file), 0, 0, mode);
  }

  // The layer below gives only what the account can read.
  Result<> keep_runnable(const Path& program) {
    struct stat status{};
    if (account_.is_root() || !is_inside(program, folder_) ||
        ::lstat(program.c_str(), &status) != 0 || (status.st_mode & S_IXOTH) == 0 ||
        !is_private(status))
      return success();
    STOKER_TRY(mirror(program.parent_path()));
    STOKER_TRY(platform::copy_file(program, in_mask(program)));
    return give(in_mask(program), status.st_uid, status.st_gid, status.st_mode);
  }

  // sudo and useradd need these files, but not the passwords in them.
  Result<> write_accounts() {
    for (const auto& [list, shadow, fields] :
         {std::array{"/etc/passwd", "/etc/shadow", ":*:::::::"},
          std::array{"/etc/group", "/etc/gshadow", ":*::"}}) {
      const auto entries = read_file(list, kLargestAccountList);
      if (!entries || !is_file(shadow)) continue;
      std::string text;
      for (const auto line : split_lines(*entries)) {
        if (const auto name = split_once(line, ":")) text += concat(name->before, fields, "\n");
      }
      STOKER_TRY(write(shadow, text, 0600));
    }
    if (!is_file("/etc/sudoers")) return success();
    return write(
        "/etc/sudoers",
        concat("Defaults !fqdn\n"
               "Defaults secure_path=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:"
               "/sbin:/bin\n"
               "Defaults env_keep+=\"http_proxy https_proxy no_proxy HTTP_PROXY "
               "HTTPS_PROXY NO_PROXY\"\n"
               "root ALL=(ALL:ALL) NOPASSWD: ALL\n#",
               account_.user, " ALL=(ALL:ALL) NOPASSWD: ALL\n#includedir /etc/sudoers.d\n"),
        0440);
  }

  Path folder_;
  Path mask_;
  const Identity& account_;
  IdMap ids_;
  std::set<std::string> mirrored_;
};

}  // namespace

Result<Descriptor> make_mask() {
  return new_mount("tmpfs", {{"mode", "755"}}, 0);
}

Result<> mask_private_files(const Path& folder, const Descriptor& mask, const Identity& account) {
  return Mask(folder, name_of_open(mask), account).fill();
}

}  // namespace stoker::platform
