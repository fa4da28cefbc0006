#pragma once

#include "common/result.hpp"
#include "platform/path.hpp"

// For the first process of a machine with namespaces, on its main thread.
namespace stoker::platform {

// False in any other process.
bool can_lay_over();
// From now on the folder `target` shows the folder `source`, which may be the same, and what is
// written there is discarded with the machine. It takes no longer for a large folder. Not every
// file system can lie under a layer.
Result<> lay_over(const Path& source, const Path& target);
// The same, but `target` goes on showing what it holds. Layers can be only two deep.
Result<> lay_beside(const Path& source, const Path& target);
// Whether either has been done to `target`.
bool is_laid_over(const Path& target);

}  // namespace stoker::platform
