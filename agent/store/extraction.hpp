#pragma once

#include "agent/store/entry.hpp"
#include "platform/path.hpp"

namespace stoker::store {

// Unpacks an artifact into `destination`, or copies it there if it is not a zip archive. Gives the
// number of files. It writes nothing if the content is not as it was uploaded, a name leads out of
// the destination, or a file is already there. It sets the process's locale, so it is for a command
// of its own and not for the daemon.
Result<std::size_t> extract(const Path& store, const Entry& artifact, const Path& destination);

}  // namespace stoker::store
