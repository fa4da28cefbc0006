#include "platform/descriptor_limit.hpp"

namespace stoker::platform {

void raise_descriptor_limit() {}

std::optional<std::uint64_t> descriptor_limit() {
  return std::nullopt;
}

}  // namespace stoker::platform
