#pragma once

#include "common/crypto/crypto.hpp"
#include "common/text/text.hpp"

namespace stoker {

// A token as Basic authentication sends it. What is sent and what is masked must be the same.
inline std::string basic_login_for(std::string_view token) {
  return to_base64(concat("x-access-token:", token));
}

}  // namespace stoker
