#pragma once

#include <sys/types.h>

#include <optional>

#include "common/result.hpp"
#include "platform/path.hpp"

namespace stoker::service {

struct Account {
  std::string name;
  uid_t user = 0;
  gid_t group = 0;
};
std::optional<Account> find_account(const std::string& name);

// As the kernel answers access(2) for that account, its groups and the folders above included.
std::error_code access_as(const Account& account, const Path& path, int mode);

Result<> give_to(const Account& account, const Path& path);

}  // namespace stoker::service
