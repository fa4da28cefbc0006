#pragma once

#include "agent/fetch/git/checkout.hpp"

namespace stoker::fetch {

struct WorkingTreeOptions {
  std::vector<Path> private_paths;    // Never copied, nor what is inside them.
  std::function<bool()> should_stop;  // Asked between files.
};

// Checks out the folder `request.local_source` as it stands, and only reads from it: HEAD plus
// all that is changed, added or deleted and not ignored. Outside git it is a plain copy. If HEAD is
// no longer the wanted commit, it takes that commit and no changes.
Task<Result<CheckedOut>> check_out_working_tree(const Context& context, CheckoutRequest request,
                                                const WorkingTreeOptions& options);

}  // namespace stoker::fetch
