#pragma once

#include <string_view>

#include "common/text/text.hpp"

namespace stoker::journal {

struct SecretForm {
  std::string text;
  bool may_be_escaped = false;  // Look for it with any of its characters escaped or quoted, too.
  bool may_be_wrapped = false;  // And broken into lines.
};

// The secret itself, and what it turns into when programs encode or cut it.
std::vector<SecretForm> forms_of(std::string_view secret);

}  // namespace stoker::journal
