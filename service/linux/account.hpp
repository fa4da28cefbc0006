#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "common/result.hpp"
#include "platform/path.hpp"
#include "service/undo_list.hpp"

namespace stoker::service {

struct Account {
  std::string name;
  uid_t user = 0;
  gid_t group = 0;
  Path home;
};
std::optional<Account> find_account(const std::string& name);
Result<Account> existing_account(const std::string& name);
// Where an account that stoker looks after has its home: outside every runner's folder.
Path separate_home_of(const std::string& name);

// For good. It sets errno if it fails.
bool become(const Account& account);
// The pid of one of its processes, if it has any.
Result<std::optional<std::string>> process_of(const Account& account);

// As the kernel answers access(2) for that account, its groups and the folders above included.
std::error_code access_as(const Account& account, const Path& path, int mode);

// Private. A folder that is there stays as it is.
Result<> make_folder_for(const Account& account, const Path& folder, UndoList& undo);

}  // namespace stoker::service
