#pragma once

#include "platform/linux/machine/accounts.hpp"
#include "platform/linux/machine/private_files.hpp"
#include "platform/machine.hpp"

namespace stoker::platform {

// The two halves of moving into a machine, with a fork between them: only a child can be the first
// of a pid namespace.
class Entry {
 public:
  static Result<Entry> before_fork(const MachinePlan& plan);
  Result<> after_fork(const RootMask& mask);

 private:
  Entry(const MachinePlan& plan, Identity account) : plan_(plan), account_(std::move(account)) {}
  Result<> become_account();

  const MachinePlan& plan_;
  Identity account_;
  Descriptor user_namespace_;
};

}  // namespace stoker::platform
