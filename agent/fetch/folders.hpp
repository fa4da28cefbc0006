#pragma once

#include "platform/files.hpp"

namespace stoker::fetch {

// None if it cannot be listed.
std::vector<Path> folders_in(const Path& parent);
// Of the files in it and below it.
std::uint64_t tree_size(const Path& path);
// The folder itself stays, because processes of the job may stand in it.
Result<> empty_directory(const Path& directory);
// Whether the error is that of a folder that could not be emptied.
bool is_about_leftovers(const Error& error);

}  // namespace stoker::fetch
