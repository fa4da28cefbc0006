#include "agent/queue/remote/claim.hpp"

#include <algorithm>

namespace stoker::queue::remote {

bool Claim::confirm() {
  if (standing_ != Standing::unconfirmed) return false;
  standing_ = Standing::confirmed;
  return true;
}

bool Claim::end(Standing how, std::string reason) {
  const bool is_first = !has_ended();
  standing_ = std::max(standing_, how);
  if (is_first) reason_ = std::move(reason);
  return is_first;
}

}  // namespace stoker::queue::remote
