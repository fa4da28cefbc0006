#pragma once

#include <stdexcept>

#include "common/result.hpp"

namespace stoker {

// Lets a test call Result::value(), and fail with the error's text if there is none.
[[noreturn]] inline void throw_exception_from_error(const Error& error,
                                                    const boost::source_location& /*where*/) {
  throw std::runtime_error(error.one_line());
}

}  // namespace stoker
