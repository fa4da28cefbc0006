#pragma once

#include <cstdint>
#include <optional>

// How many files a process may have open. Its children inherit the limit.
namespace stoker::platform {

// As far as that takes no privilege.
void raise_descriptor_limit();
// Nothing on Windows, which has none to speak of.
std::optional<std::uint64_t> descriptor_limit();

}  // namespace stoker::platform
