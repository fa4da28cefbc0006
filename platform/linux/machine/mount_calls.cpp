#include "platform/linux/machine/mount_calls.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "platform/linux/machine/accounts.hpp"

namespace stoker::platform {
namespace {

constexpr int kDetach = 2;  // MNT_DETACH, whose header clashes with the kernel's.

Result<> change_mount(const Descriptor& mount, mount_attr change, bool alone) {
  const int flags = AT_EMPTY_PATH | (alone ? 0 : AT_RECURSIVE);
  if (::syscall(SYS_mount_setattr, mount.get(), "", flags, &change, sizeof change) == 0)
    return success();
  return call_error(change.userns_fd == 0 ? "restrict a mount" : "map a file system's ids");
}

}  // namespace

// An idle automount point stays so: what it mounts would never reach a private namespace.
Result<Descriptor> clone_mount(const Path& source, bool alone) {
  const unsigned flags =
      OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_NO_AUTOMOUNT | (alone ? 0 : AT_RECURSIVE);
  Descriptor mount(static_cast<int>(::syscall(SYS_open_tree, AT_FDCWD, source.c_str(), flags)));
  if (!mount) return call_error(concat("mount ", source.native()));
  return mount;
}

Result<Descriptor> new_mount(const char* type, const StringMap& options, unsigned attributes) {
  const auto failure = [&] { return call_error(concat("mount a file system of type ", type)); };
  const Descriptor context(static_cast<int>(::syscall(SYS_fsopen, type, FSOPEN_CLOEXEC)));
  if (!context) return failure();
  for (const auto& [name, value] : options) {
    const auto command = value.empty() ? FSCONFIG_SET_FLAG : FSCONFIG_SET_STRING;
    const char* text = value.empty() ? nullptr : value.c_str();
    if (::syscall(SYS_fsconfig, context.get(), command, name.c_str(), text, 0) != 0)
      return failure();
  }
  if (::syscall(SYS_fsconfig, context.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) != 0)
    return failure();
  Descriptor mount(
      static_cast<int>(::syscall(SYS_fsmount, context.get(), FSMOUNT_CLOEXEC, attributes)));
  if (!mount) return failure();
  return mount;
}

Result<> add_attributes(const Descriptor& mount, unsigned attributes, bool alone) {
  return change_mount(mount, {.attr_set = attributes}, alone);
}

Result<> map_ids(const Descriptor& mount, const Descriptor& user_namespace) {
  const auto space = static_cast<unsigned>(user_namespace.get());
  return change_mount(mount, {.attr_set = MOUNT_ATTR_IDMAP, .userns_fd = space}, false);
}

Result<> attach_mount(const Descriptor& mount, const Path& target) {
  constexpr unsigned kFlags = MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_SYMLINKS;
  if (::syscall(SYS_move_mount, mount.get(), "", AT_FDCWD, target.c_str(), kFlags) == 0)
    return success();
  return call_error(concat("mount on ", target.native()));
}

std::string name_of_open(const Descriptor& folder) {
  return concat("/proc/self/fd/", folder.get());
}

Result<> enter_mount_namespace() {
  if (::unshare(CLONE_NEWNS) == 0 &&
      ::syscall(SYS_mount, nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0)
    return success();
  return call_error("make a mount namespace");
}

Result<> pivot_into(const Descriptor& root) {
  if (::fchdir(root.get()) == 0 && ::syscall(SYS_pivot_root, ".", ".") == 0 &&
      ::syscall(SYS_umount2, ".", kDetach) == 0 && ::chdir("/") == 0)
    return success();
  return call_error("change the root folder");
}

}  // namespace stoker::platform
