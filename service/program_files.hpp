#pragma once

#include "common/result.hpp"
#include "platform/path.hpp"
#include "service/undo_list.hpp"

namespace stoker::service {

// Puts `executable` in the place of `installed`, and the DLLs beside the one beside the other.
// Windows lets nobody overwrite or remove a file that a process runs, but it can be renamed. So the
// old ones stay under other names, until a later call finds them unused.
Result<> replace_program(const Path& executable, const Path& installed, UndoList& undo);

}  // namespace stoker::service
