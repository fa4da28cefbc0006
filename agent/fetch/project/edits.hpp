#pragma once

#include "agent/fetch/git/tree_changes.hpp"

// What the user has changed in the project while a job was under way.
namespace stoker::fetch {

// Writes them into each checkout of the job's snapshot, and leaves all else there as it is. Each
// call takes what is new since the last. Gives the number of paths.
Task<Result<std::size_t>> take_in_edits(const Context& context, const Job& job);

// For a supplier. `last` is for it to keep between the calls.
Task<Result<TreeChanges>> list_edits(const Context& context, const Job& job, Path snapshot,
                                     std::string& last);

}  // namespace stoker::fetch
