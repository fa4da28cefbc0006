#pragma once

#include "common/async/stop_token.hpp"
#include "common/text/text.hpp"
#include "platform/files.hpp"

namespace stoker::fetch {

// One folder, by its two names. The job can read all that is in it and write nothing.
struct Handover {
  Path outside;
  Path inside;
};

// These block. Each makes hard links where it can and else copies, so the originals must be such as
// are replaced and never changed. Anything but files and folders is left out.
Result<> hand_over(const Path& from, const Path& to, const StopToken& stop);
// A bare repository's objects and refs, without its hooks, logs or any pointer to other objects.
Result<> hand_over_repository(const Path& from, const Path& to, const StopToken& stop);
// With its links. Whole or not at all, and only once.
Result<> hand_over_snapshot(const Path& from, const Path& to, const StopToken& stop);

// In a file, because the list may be long and names need not be UTF-8.
Result<> write_path_list(const Path& file, const std::vector<Path>& paths);
Result<std::vector<Path>> read_path_list(const Path& file);

}  // namespace stoker::fetch
