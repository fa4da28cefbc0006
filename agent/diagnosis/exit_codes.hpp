#pragma once

#include <cstdint>
#include <string>

namespace stoker::diagnosis {

// What an exit code says by itself, as a sentence. Empty for most.
std::string explain_exit_code(std::int64_t code, bool memory_ran_out);

}  // namespace stoker::diagnosis
