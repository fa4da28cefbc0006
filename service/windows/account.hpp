#pragma once

#include "platform/windows/security.hpp"
#include "service/manager.hpp"

namespace stoker::service {

struct Account {
  std::string logon_name;  // As the service manager wants it.
  platform::AccountId id;
  bool is_built_in = false;
};

// By default NetworkService, as for the official runner. A password that is given must be right.
// With `keeps_password`, the service manager already has one for this account.
Result<Account> account_for(const Installation& wanted, bool keeps_password);

Result<> allow_service_logon(const Account& account);

}  // namespace stoker::service
