#pragma once

#include "platform/overlay.hpp"

// What a machine prepares so that its first process can call lay_over().
namespace stoker::platform {

// A scratch folder of the machine, for what is written to such layers.
inline constexpr std::string_view kLateLayers = "/run/stoker/late";

// At the full level the process has the rights already.
void allow_late_layers();
// For the rootless level, in place of dropping all capabilities. The process moves into a further
// user namespace, where the machine's mounts are locked, and keeps its rights there unused. They
// are no more than any program can get with unshare, and no program inherits them.
Result<> keep_rights_for_late_layers();

}  // namespace stoker::platform
