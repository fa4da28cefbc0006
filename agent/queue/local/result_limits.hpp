#pragma once

#include "agent/job/result.hpp"

// What the embedded queue takes of a job's result. As with GitHub, the queue decides, and not the
// worker.
namespace stoker::queue {

// A job whose outputs are too large fails, and keeps none. `earlier_outputs` is the size of those
// that its run has so far.
JobResult within_limits(JobResult result, std::size_t earlier_outputs);

}  // namespace stoker::queue
