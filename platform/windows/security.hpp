#pragma once

#include "platform/windows/win32.hpp"

namespace stoker::platform {

// For whatever is created with it, and all that is later put inside: full access for this account,
// the system and administrators, as for root on Linux, and none for anyone else.
SECURITY_ATTRIBUTES* owner_only();

// The bytes of a SID.
using AccountId = std::string;
Result<AccountId> account_named(std::string_view name);
AccountId own_account();

// Makes it private, as owner_only() would, but open to that account too. All other rights go.
Result<> restrict_to(const Path& path, const AccountId& account);
// Whether the system, the administrators or this account owns it.
bool is_administrators(const Path& path);
// False for a private file or folder, which takes no rights from the folder around it.
bool inherits_access(const Path& path);

}  // namespace stoker::platform
