#pragma once

#include "agent/settings/settings.hpp"
#include "platform/service_host.hpp"

namespace stoker::daemon {

// How a daemon was started.
struct Invocation {
  Strings arguments;
  Path folder;  // Which its relative paths count from.
};

// Makes a JIT configuration the folder's registration, unless a daemon is running there.
Result<> take_jit_configuration(std::string_view encoded, const Path& directory);

// Finds what would keep a daemon from starting, without disturbing one that is running.
Result<> check_start(const settings::Settings& settings);

// Serves the folder's own queue and its registrations until it has been told to stop, or every
// registration has ended, and it has drained. The first stop signal drains, the second cancels the
// running jobs, and the third cuts their clean-up short.
// A reload repeats `invocation`, and is refused if that has no arguments.
Result<> serve(settings::Settings settings, bool once, Invocation invocation,
               platform::ServiceHost& host);

}  // namespace stoker::daemon
