#pragma once

#include "common/async/stop_token.hpp"
#include "platform/files.hpp"

// These block. file_work.hpp has the forms for a task.
namespace stoker::fetch {

// None if it cannot be listed.
std::vector<Path> folders_in(const Path& parent);
// Of the files in it and below it. After a stop, of only some.
std::uint64_t tree_size(const Path& path, const StopToken& stop);
// A text that changes when the file or folder that `path` leads to does.
std::string stamp_of(const Path& path);

// As platform::remove_tree(), but a stop ends it half way.
Result<> remove_tree_until(const Path& path, const StopToken& stop);
// The folder itself stays, because processes of the job may stand in it.
Result<> empty_directory(const Path& directory, const StopToken& stop = StopToken());

Error stopped_at(const Path& path);

}  // namespace stoker::fetch
