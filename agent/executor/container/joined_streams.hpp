#pragma once

#include "agent/executor/container/engine/engine.hpp"
#include "agent/executor/container/engine/spec.hpp"
#include "agent/executor/log.hpp"
#include "agent/executor/path_map.hpp"
#include "agent/executor/places.hpp"

// An engine copies standard output and standard error each by itself, so a secret on one could
// overtake the "::add-mask::" on the other. Joined inside the container, they keep their order.
namespace stoker::executor::containers {

// What goes before a command for that. Empty if it cannot be done on this machine.
Result<Strings> stream_joiner(const Places& places, const PathMap& paths);

// For a container whose streams cannot be joined.
void warn_of_separate_streams(const Places& places, Log& log);

// Joins them for the container's own command, which may be the one that its image names, or warns.
Task<Result<>> join_streams(Spec& spec, const Engine& engine, const Places& places,
                            const PathMap& paths, Log& log);

}  // namespace stoker::executor::containers
