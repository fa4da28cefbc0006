#pragma once

#include <cstdint>

namespace stoker::workflow {

// Whose rules a workflow is held to. Gitea's, which are Forgejo's too, also allow any job id, a
// container without an image, and a service's `cmd`.
enum class Dialect : std::uint8_t { github, gitea };

}  // namespace stoker::workflow
