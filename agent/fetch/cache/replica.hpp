#pragma once

#include "agent/fetch/context.hpp"

// Python and conda install into a folder whose path they write into their files, and jobs then
// install more. So the cache holds an original that no job runs, and beside it a copy for each job
// that runs at once. Their names differ in a number of fixed width, which makes it safe to replace
// one by the other even inside a binary. A fresh machine needs no copy, but a layer.
namespace stoker::fetch {

// This job's own copy, as the original is. `install` gets the original's path, where nothing is
// yet. Asked again in one job, it gives the copy as the job has left it.
Task<Result<Path>> obtain_replica(const Context& context, Cache::Key key,
                                  const Cache::Fill& install);

// The original alone, which is only to be read.
Task<Result<Path>> obtain_original(const Context& context, Cache::Key key,
                                   const Cache::Fill& install);

// The name of the original is that of copy 0.
std::string name_of_copy(const Cache::Key& key, int number);

// Whether the job's steps would see a layer.
bool can_lend_under_layer(const Context& context);
// Lets the job's steps use `source` as `target`, which may be the same, and discards what they
// change. False where that takes a copy. Asked again for one target, it leaves that as it is.
bool lend_under_layer(const Context& context, const Path& source, const Path& target);

// Makes `copy` what `original` is, with its own name wherever the other's stands. Files are
// compared by size, time and mode, so it writes only what has changed. It may be stopped and called
// again.
Result<> restore_replica(const Path& original, const Path& copy, const StopToken& stop);
// The same with other names, which are of one length.
Result<> restore_renamed(const Path& original, const Path& copy, const std::string& old_name,
                         const std::string& new_name, const StopToken& stop);
// The same with no name replaced.
Result<> restore_copy(const Path& original, const Path& copy, const StopToken& stop);

}  // namespace stoker::fetch
