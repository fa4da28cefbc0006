#pragma once

#include "common/async/stop_token.hpp"
#include "common/result.hpp"
#include "platform/path.hpp"

namespace stoker::fetch {

// A stripped archive must have exactly one top folder.
enum class TopFolder : std::uint8_t { kept, stripped };

// Unpacks a .tar.gz into the new folder `into`. Nothing is written outside that, whatever names and
// links the archive holds. Damage is Fault::server. It blocks, so call it through off_loop().
Result<> unpack_archive(const Path& archive, const Path& into, TopFolder top,
                        const StopToken& stop);

}  // namespace stoker::fetch
