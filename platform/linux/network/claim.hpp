#pragma once

#include "common/result.hpp"
#include "platform/isolation_level.hpp"

// Both do nothing without claim_network().
namespace stoker::platform {

// Before the machine's own namespaces are made, in a process with one thread.
Result<> enter_claimed_network(IsolationLevel level);

// In there: returns when all ports on which the real machine listens by now lead to it.
void catch_up_with_ports();

}  // namespace stoker::platform
