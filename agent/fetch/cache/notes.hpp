#pragma once

#include "agent/fetch/cache/cache.hpp"

// What a server said last time, for running without it. A note that cannot be kept or read is none.
namespace stoker::fetch {

Task<> remember(Cache& cache, std::string question, std::string answer, StopToken& stop);
// Empty if there is no note.
Task<std::string> recall(Cache& cache, std::string question, StopToken& stop);

// For what an offline run lacks.
Error not_kept(std::string_view what);

}  // namespace stoker::fetch
