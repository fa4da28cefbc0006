#include "platform/linux/machine/late_layers.hpp"

#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <set>

#include "common/text/text.hpp"
#include "platform/files.hpp"
#include "platform/linux/machine/accounts.hpp"
#include "platform/linux/machine/mount_calls.hpp"

namespace stoker::platform {
namespace {

// Like the mounts themselves, this belongs to the process.
struct LateLayers {
  bool are_allowed = false;
  bool rights_lie_unused = false;
  int attempts = 0;
  std::set<Path> targets;
};

LateLayers& late_layers() {
  static LateLayers state;
  return state;
}

Result<> put_rights_in_effect(bool are_wanted) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  if (::syscall(SYS_capget, &header, sets.data()) != 0) return call_error("read capabilities");
  for (auto& set : sets) set.effective = are_wanted ? set.permitted : 0;
  if (::syscall(SYS_capset, &header, sets.data()) != 0) return call_error("set capabilities");
  return success();
}

Result<> mount_late_layer(const Path& source, const Path& target, bool keeps_target,
                          const Path& scratch) {
  const Descriptor lower(::open(source.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  struct stat status{};
  if (!lower || ::fstat(lower.get(), &status) != 0) return file_error("open", source, last_error());
  const auto upper = scratch / "upper";
  STOKER_TRY(make_directory(upper));
  STOKER_TRY(make_directory(scratch / "work"));
  ::chmod(upper.c_str(), status.st_mode & ACCESSPERMS);  // It stands for the source's.
  const Descriptor below(::open(target.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  const StringMap options{
      {"lowerdir", name_of_open(lower) + (keeps_target ? ":" + name_of_open(below) : "")},
      {"upperdir", upper.native()},
      {"workdir", (scratch / "work").native()},
      {"userxattr", ""},
      {"volatile", ""}};
  STOKER_LET(mount, new_mount("overlay", options, MOUNT_ATTR_NODEV));
  return attach_mount(mount, target);
}

Result<> add_late_layer(const Path& source, const Path& target, bool keeps_target) {
  auto& state = late_layers();
  if (!state.are_allowed) return machine_error("Only a fresh machine has layers");
  STOKER_TRY(make_directory(target));
  if (state.rights_lie_unused) STOKER_TRY(put_rights_in_effect(true));
  auto mounted =
      mount_late_layer(source, target, keeps_target, Path(kLateLayers) / concat(++state.attempts));
  if (state.rights_lie_unused) STOKER_TRY(put_rights_in_effect(false));
  if (mounted) state.targets.insert(target);
  return mounted;
}

}  // namespace

void allow_late_layers() {
  late_layers().are_allowed = true;
}

Result<> keep_rights_for_late_layers() {
  STOKER_TRY(enter_own_user_namespace());
  if (::unshare(CLONE_NEWNS) != 0) return call_error("make a mount namespace");
  // With an empty bounding set, not even root's programs get any.
  for (unsigned long right = 0; ::prctl(PR_CAPBSET_READ, right) >= 0; ++right) {
    if (::prctl(PR_CAPBSET_DROP, right) != 0) return call_error("give up privileges");
  }
  if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return call_error("give up privileges");
  late_layers().rights_lie_unused = true;
  return put_rights_in_effect(false);
}

bool can_lay_over() {
  return late_layers().are_allowed;
}

Result<> lay_over(const Path& source, const Path& target) {
  return add_late_layer(source, target, false);
}

Result<> lay_beside(const Path& source, const Path& target) {
  return add_late_layer(source, target, true);
}

bool is_laid_over(const Path& target) {
  return late_layers().targets.contains(target);
}

}  // namespace stoker::platform
