#include "platform/secrets.hpp"

namespace stoker::platform {

Result<std::string> seal_secret(std::string_view plain) {
  return std::string(plain);
}

Result<std::string> unseal_secret(std::string_view sealed) {
  return std::string(sealed);
}

}  // namespace stoker::platform
