#pragma once

#include <sys/types.h>

#include "platform/process.hpp"

namespace stoker::platform {

struct StandardStreams {
  int input;
  int output;
  int error;
  const char* terminal = nullptr;  // The name of one that is to control the session.
};

// As exec wants them.
std::vector<char*> null_terminated(Strings& strings);
Strings assignments_of(const StringMap& environment);

// Starts the leader of a new session, with default signal handling and no other descriptor.
Result<pid_t> spawn(const Command& command, const StandardStreams& streams);

}  // namespace stoker::platform
