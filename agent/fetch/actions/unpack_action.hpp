#pragma once

#include "agent/fetch/supplier.hpp"

namespace stoker::fetch {

// Archives are kept by commit, and each job unpacks its own, because actions change their folders.
Task<Result<>> unpack_action(const Context& context, const ResolvedAction& action,
                             const Path& into);

}  // namespace stoker::fetch
