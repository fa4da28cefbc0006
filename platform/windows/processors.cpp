#include "platform/processors.hpp"

namespace stoker::platform {

// Windows starts each new process on another processor.
void make_way_for(std::int64_t /*pid*/) {}

}  // namespace stoker::platform
