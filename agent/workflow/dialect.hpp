#pragma once

#include <cstdint>

namespace stoker::workflow {

// Whose rules a workflow is held to. Gitea's, which are Forgejo's too, allow more, such as any
// job id, a container without an image, a service's `cmd`, and text in place of a boolean.
enum class Dialect : std::uint8_t { github, gitea };

}  // namespace stoker::workflow
