#pragma once

#include <linux/mount.h>

#include "common/ordered_map.hpp"
#include "platform/linux/descriptor.hpp"
#include "platform/path.hpp"

// Linux 5.12's calls for mounts that hang nowhere yet, which glibc wraps only from 2.36.
namespace stoker::platform {

// With the mounts below it, unless `alone`.
Result<Descriptor> clone_mount(const Path& source, bool alone = false);
// An option with no value is a flag.
Result<Descriptor> new_mount(const char* type, const StringMap& options, unsigned attributes);
// MOUNT_ATTR_ flags. Both reach the mounts below too, unless `alone`.
Result<> add_attributes(const Descriptor& mount, unsigned attributes, bool alone = false);
Result<> map_ids(const Descriptor& mount, const Descriptor& user_namespace);
Result<> attach_mount(const Descriptor& mount, const Path& target);

// A name for an open folder that is short, and free of the commas and colons that overlayfs parses.
std::string name_of_open(const Descriptor& folder);

// Nothing that is mounted from then on shows outside.
Result<> enter_mount_namespace();
// Makes an attached mount the root, and lets go of all others.
Result<> pivot_into(const Descriptor& root);

}  // namespace stoker::platform
