#pragma once

#include "agent/executor/container/engine/engine.hpp"
#include "agent/executor/container/engine/spec.hpp"
#include "agent/executor/path_map.hpp"
#include "agent/executor/places.hpp"

// An engine copies standard output and standard error each by itself, so a secret on one could
// overtake the "::add-mask::" on the other. Joined inside the container, they keep their order.
namespace stoker::executor::containers {

// What goes before a command for that. Empty if it cannot be done on this machine.
Result<Strings> stream_joiner(const Places& places, const PathMap& paths);

// Does that for the container's own command, which may be the one that its image names.
Task<Result<>> join_streams(Spec& spec, const Engine& engine, const Places& places,
                            const PathMap& paths);

}  // namespace stoker::executor::containers
