#pragma once

#include <string_view>

#include "common/text/text.hpp"

namespace stoker::journal {

// The secret itself, and what it turns into when programs encode or quote it.
Strings forms_of(std::string_view secret);

}  // namespace stoker::journal
