#pragma once

#include "common/http/trusted_roots.hpp"

namespace stoker::platform {

http::TrustedRoots system_roots();

}  // namespace stoker::platform
