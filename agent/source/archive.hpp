#pragma once

#include "common/result.hpp"
#include "platform/path.hpp"

namespace stoker::source {

// Unpacks what is inside a .tar.gz's one top folder into the new folder `into`. Nothing is written
// outside that, whatever names and links the archive holds. Damage is Fault::server.
Result<> unpack_repository(const Path& archive, const Path& into);

}  // namespace stoker::source
