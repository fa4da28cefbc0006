#pragma once

#include "agent/source/checkout.hpp"

namespace stoker::source {

// Checks out the folder `request.local_source` as it stands, and only reads from it: HEAD plus
// all that is changed, added or deleted and not ignored. Outside git it is a plain copy. Nothing
// inside `private_folders` is taken.
Task<Result<CheckedOut>> check_out_working_tree(ProgramRunner& runner, CheckoutRequest request,
                                                const std::vector<Path>& private_folders);

}  // namespace stoker::source
