#include "common/version.hpp"

namespace stoker {

std::string_view version() {
  return STOKER_VERSION;
}

}  // namespace stoker
