#include "platform/linux/machine/root_folder.hpp"

#include <fcntl.h>
#include <linux/securebits.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <map>

#include "platform/file_facts.hpp"
#include "platform/files.hpp"
#include "platform/linux/machine/devices.hpp"
#include "platform/linux/machine/late_layers.hpp"
#include "platform/linux/machine/layers.hpp"
#include "platform/linux/machine/mount_calls.hpp"
#include "platform/linux/machine/system_mounts.hpp"

namespace stoker::platform {
namespace {

constexpr unsigned kPlain = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV;

// Every source is opened before the root changes, and every target is looked up after. So a link
// that an earlier job has left in a lasting folder leads nowhere but into the machine.
class RootFolder {
 public:
  RootFolder(const MachinePlan& plan, const Identity& account, const Descriptor& user_namespace)
      : plan_(plan),
        account_(account),
        user_namespace_(user_namespace),
        layers_(plan.layer, account, user_namespace) {}

  Result<> enter(const RootMask& mask) {
    const auto system = system_mounts(plan_.level);
    const auto wanted = with_aliases_hidden(plan_.mounts);
    STOKER_TRY(open_kernel_folders());
    STOKER_TRY(open_temporary_folders());
    // One that cannot be shown, such as a broken network share, is left out.
    for (const auto& mount : system) static_cast<void>(open(mount, true));
    for (const auto& mount : wanted) STOKER_TRY(open(mount, false));
    STOKER_LET(root, is_full() ? layers_.over_root(mask) : memory("755"));
    STOKER_LET(place, layers_.staging_place());
    STOKER_TRY(attach_mount(root, place));
    if (!is_full()) STOKER_TRY(copy_links("/", place));
    STOKER_TRY(pivot_into(root));

    STOKER_TRY(attach_all());
    STOKER_TRY(furnish());
    for (const auto& [depth, part] : parts_) {
      if (part.covers && part.is_attached)
        STOKER_TRY(add_attributes(part.mount, MOUNT_ATTR_RDONLY, true));
    }
    return is_full() ? success() : add_attributes(root, MOUNT_ATTR_RDONLY, true);
  }

 private:
  struct Part {
    Path target;
    Descriptor mount;
    bool covers = false;  // Only what is there. It turns read-only once all below it is attached.
    bool is_attached = false;
  };
  struct Node {
    Path path;
    dev_t number;
  };

  [[nodiscard]] bool is_full() const { return plan_.level == IsolationLevel::full; }

  Result<> add(Path target, Result<Descriptor> mount, bool covers = false) {
    if (!mount) return mount.error().during(target.native());
    const auto depth = std::distance(target.begin(), target.end());
    parts_.emplace(depth, Part{std::move(target), std::move(*mount), covers});
    return success();
  }

  Result<Descriptor> memory(const char* mode, unsigned attributes = kPlain) const {
    const auto [user, group] = layers_.outside(0, 0);
    return new_mount("tmpfs", {{"mode", mode}, {"uid", concat(user)}, {"gid", concat(group)}},
                     attributes);
  }

  static Result<Descriptor> restricted(const Path& source, unsigned attributes) {
    STOKER_LET(mount, clone_mount(source));
    if (attributes != 0) STOKER_TRY(add_attributes(mount, attributes));
    return std::move(mount);
  }

  Result<Descriptor> bind(const Path& source, unsigned attributes, bool maps_ids) const {
    auto mount = restricted(source, attributes);
    // Where a file system cannot, root has only everybody's rights there.
    if (mount && maps_ids && is_full()) static_cast<void>(map_ids(*mount, user_namespace_));
    return mount;
  }

  static Result<> copy_links(const Path& from, const Path& to) {
    STOKER_LET(entries, list_directory(from));
    for (const auto& entry : entries) {
      if (const auto target = is_link(entry) ? target_of(entry) : Error())
        STOKER_TRY(link_directory(*target, to / entry.filename()));
    }
    return success();
  }

  Result<> open_kernel_folders() {
    STOKER_TRY(add("/proc", new_mount("proc", {}, kPlain | MOUNT_ATTR_NOEXEC)));
    if (is_folder("/sys")) STOKER_TRY(add("/sys", restricted("/sys", kPlain | MOUNT_ATTR_RDONLY)));
    STOKER_TRY(add("/dev", account_.is_root() ? memory("755", MOUNT_ATTR_NOSUID)
                                              : restricted("/dev", MOUNT_ATTR_RDONLY)));
    for (const auto& device :
         account_.is_root() ? devices_for_root(plan_.mounts) : std::vector<Path>()) {
      if (struct stat status{}; !is_full()) {
        STOKER_TRY(add(device, restricted(device, MOUNT_ATTR_RDONLY)));
      } else if (::stat(device.c_str(), &status) == 0) {
        nodes_.push_back({device, status.st_rdev});
      }
    }
    STOKER_TRY(add("/dev/pts",
                   new_mount("devpts", {{"ptmxmode", "666"}, {"mode", "620"}}, MOUNT_ATTR_NOSUID)));
    if (!account_.is_root() && is_folder("/dev/mqueue"))
      STOKER_TRY(add("/dev/mqueue", memory("755"), true));
    return add("/dev/shm", memory("1777"));
  }

  Result<> open_temporary_folders() {
    STOKER_TRY(add("/run", memory("755")));
    STOKER_TRY(add(kLateLayers, layers_.scratch(false)));
    for (const auto& place : {resolve("/tmp"), resolve("/var/tmp")}) {
      if (is_folder(place)) STOKER_TRY(add(place, layers_.scratch(true)));
    }
    // A link into /run, where a resolver keeps it.
    if (const auto servers = resolve("/etc/resolv.conf"); is_replaced(servers) && is_file(servers))
      STOKER_TRY(add(servers, restricted(servers, MOUNT_ATTR_RDONLY)));
    STOKER_LET(layer, clone_mount(plan_.layer, true));
    if (is_full() &&
        account_.is_root()) {  // Or root could not write to its workspace, on that disk.
      STOKER_LET(trial, clone_mount(plan_.layer, true));
      STOKER_TRY(map_ids(trial, user_namespace_));
    }
    STOKER_TRY(add_attributes(layer, kPlain | MOUNT_ATTR_RDONLY));
    STOKER_TRY(add(kLayerInside, std::move(layer)));
    if (is_full()) return success();
    // Where /home is a link into a folder that is shown, as on image-based systems.
    for (const auto& place : {resolve("/home"), resolve("/root")}) {
      if (place.parent_path() != "/") STOKER_TRY(add(place, memory("755"), true));
    }
    return success();
  }

  Result<Descriptor> cover_for(const Path& target) {
    if (is_folder(target)) return memory("755");
    STOKER_LET(place, layers_.staging_place());
    STOKER_TRY(write_file(place / "empty", ""));
    return clone_mount(place / "empty");
  }

  Result<Descriptor> layer_for(const Mount& mount, bool is_system) {
    auto layer =
        is_system ? layers_.over_system(mount.target) : layers_.over_one_of(mount, plan_.mounts);
    if (layer) return layer;
    // Not every file system can lie under one. A write then fails, which loses nothing silently.
    return bind(mount.sources.at(0), MOUNT_ATTR_RDONLY, account_.is_root());
  }

  Result<> open(const Mount& mount, bool is_system) {
    switch (mount.kind) {
      case Mount::Kind::hidden:
        return path_exists(mount.target) ? add(mount.target, cover_for(mount.target), true)
                                         : success();
      case Mount::Kind::scratch: return add(mount.target, layers_.scratch(false));
      case Mount::Kind::layer: return add(mount.target, layer_for(mount, is_system));
      case Mount::Kind::read_only:
        return add(mount.target, bind(mount.sources.at(0), MOUNT_ATTR_RDONLY | MOUNT_ATTR_NODEV,
                                      account_.is_root()));
      case Mount::Kind::writable:
      case Mount::Kind::socket: break;
    }
    return add(mount.target,
               bind(mount.sources.at(0), MOUNT_ATTR_NODEV, account_.is_root() || plan_.maps_root));
  }

  // What is made from now on is these ids', while this process keeps root's rights.
  void create_as(uid_t user, gid_t group) const {
    if (!is_full()) return;
    const auto [owner, owning_group] = layers_.outside(user, group);
    ::prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP);
    ::setfsgid(owning_group);
    ::setfsuid(owner);
    ::prctl(PR_SET_SECUREBITS, 0);
  }

  static Result<> make_mount_point(const Part& part) {
    struct stat status{};
    ::fstat(part.mount.get(), &status);
    const bool is_directory = S_ISDIR(status.st_mode);
    if (is_directory && ::mkdir(part.target.c_str(), 0777) == 0) return success();
    ::unlink(part.target.c_str());  // A link that leads nowhere.
    if (is_directory) return make_directory(part.target);
    STOKER_TRY(make_directory(part.target.parent_path()));
    return write_file(part.target, "");
  }

  Result<> attach_all() {
    create_as(account_.user, account_.group);
    for (auto& [depth, part] : parts_) {
      if (!path_exists(part.target)) {
        if (part.covers) continue;
        STOKER_TRY(make_mount_point(part));
      }
      STOKER_TRY(attach_mount(part.mount, part.target));
      part.is_attached = true;
    }
    return success();
  }

  Result<> furnish() {
    create_as(0, 0);
    if (::mkdir("/run/lock", 0) != 0 || ::chmod("/run/lock", 01777) != 0)
      return call_error("create /run/lock");
    if (!account_.is_root()) return success();
    for (const auto& [path, number] : nodes_) {
      STOKER_TRY(make_directory(path.parent_path()));
      if (::mknod(path.c_str(), S_IFCHR, number) != 0 || ::chmod(path.c_str(), 0666) != 0)
        return call_error(concat("create ", path.native()));
    }
    for (const auto& [name, target] :
         {std::pair{"/dev/fd", "/proc/self/fd"}, std::pair{"/dev/stdin", "fd/0"},
          std::pair{"/dev/stdout", "fd/1"}, std::pair{"/dev/stderr", "fd/2"},
          std::pair{"/dev/ptmx", "pts/ptmx"}})
      STOKER_TRY(link_directory(target, name));
    // Below the full level this root is the real one, to whom the kernel's settings belong.
    for (const char* settings : {"/proc/sys", "/proc/sysrq-trigger", "/proc/irq", "/proc/bus"}) {
      if (is_full() || !path_exists(settings)) continue;
      STOKER_LET(mount, restricted(settings, MOUNT_ATTR_RDONLY));
      STOKER_TRY(attach_mount(mount, settings));
    }
    return success();
  }

  const MachinePlan& plan_;
  const Identity& account_;
  const Descriptor& user_namespace_;
  Layers layers_;
  std::multimap<std::ptrdiff_t, Part> parts_;  // By depth, and then in order.
  std::vector<Node> nodes_;
};

}  // namespace

Result<> enter_root_folder(const MachinePlan& plan, const Identity& account,
                           const Descriptor& user_namespace, const RootMask& mask) {
  STOKER_TRY(enter_mount_namespace());
  const auto usual = ::umask(022);
  auto entered = RootFolder(plan, account, user_namespace).enter(mask);
  ::umask(usual);
  return entered;
}

}  // namespace stoker::platform
