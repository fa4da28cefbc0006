#pragma once

#include "agent/fetch/program_runner.hpp"

namespace stoker::fetch {

// The environment in which git reaches servers as it does in `environment`, which is `runner`'s,
// but has none of the account's credentials. `home` is a folder with no hidden files, in which no
// job can write.
Task<Result<StringMap>> without_account_credentials(ProgramRunner& runner, StringMap environment,
                                                    Path home);

}  // namespace stoker::fetch
