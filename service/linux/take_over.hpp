#pragma once

#include "service/linux/account.hpp"
#include "service/manager.hpp"
#include "service/undo_list.hpp"

// Makes a runner's folder root's, where the daemon and its jobs have shared one account so far.
namespace stoker::service {

// Also after an attempt that was cut short.
bool needs_take_over(const Account& account, const Path& folder, const FolderLayout& layout);

// The work folder moves out, and so does the account's home if that is the same folder. No file is
// deleted. Gives what the operator should know.
Result<Strings> take_over(const Account& account, const Path& folder, const FolderLayout& layout,
                          UndoList& undo);

// Gives the account a home outside the runner's folder, and moves nothing into it.
Result<> give_separate_home(const Account& account, UndoList& undo);

}  // namespace stoker::service
