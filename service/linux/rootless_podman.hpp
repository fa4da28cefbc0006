#pragma once

#include "common/text/text.hpp"
#include "service/linux/account.hpp"

namespace stoker::service {

// Gives the jobs' account what rootless Podman needs of it, as far as it lacks that. The service
// runs without, so a failure is only among the notes for the user. packaging/deb/postinst does the
// same.
Strings prepare_for_rootless_podman(const Account& account, bool is_job_user);

}  // namespace stoker::service
