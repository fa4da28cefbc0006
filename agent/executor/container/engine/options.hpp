#pragma once

#include "agent/executor/container/engine/spec.hpp"

// The gate between a workflow's words and the engine's command line. Both functions refuse what
// would reach beyond the container, unless a setting allows it.
namespace stoker::executor::containers {

// "TARGET" or "SOURCE:TARGET", with or without ":MODE".
Result<> add_volume(Spec& spec, std::string_view text, const Permissions& allowed);
Result<> add_options(Spec& spec, std::string_view text, const Permissions& allowed);

}  // namespace stoker::executor::containers
