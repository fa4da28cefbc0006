#pragma once

#include "agent/source/program_runner.hpp"

namespace stoker::source {

struct CheckoutRequest {
  Path directory;
  std::string server_url;
  std::string repository;
  std::string token;
  std::string ref;         // Empty for the default branch.
  std::string commit;      // If set, it is taken wherever the ref points by now.
  Path local_source;       // If set, a repository on this machine to fetch from instead.
  std::int64_t depth = 1;  // 0 for all history.
  bool fetch_tags = false;
  bool clean = true;
};

struct CheckedOut {
  std::string ref;
  std::string commit;
};

Task<Result<CheckedOut>> check_out(ProgramRunner& runner, const CheckoutRequest& request);

Result<> empty_directory(const Path& directory);
// Whether the error is that of a folder that could not be emptied.
bool is_about_leftovers(const Error& error);

}  // namespace stoker::source
