#pragma once

#include <string>

#include "platform/isolation_probe.hpp"

// What a fresh machine says of itself.
namespace stoker::executor::fresh {

std::string_view name_of(platform::IsolationLevel level);
// Such as "fresh (rootless): sudo does not work".
std::string describe(platform::IsolationLevel level);

// If the machine may be why a step that printed `log` has failed: what to change. Else nothing.
std::string advice_for(std::string_view log, platform::IsolationLevel level);

}  // namespace stoker::executor::fresh
