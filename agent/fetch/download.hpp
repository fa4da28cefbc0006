#pragma once

#include "agent/fetch/context.hpp"

namespace stoker::fetch {

struct Download {
  std::string url;
  std::string title;  // For the log, since the URL may be signed.
  StringMap headers;
  std::string sha256;  // In hex. If it is given, any other content is an error.
  // Short by default, since there is mostly another place to try.
  Duration retry_time = std::chrono::seconds(3);
};

// One that takes long says how far it has come, every few seconds.
Task<Result<>> download_file(const Context& context, const Download& download, Path file);
Task<Result<std::string>> download_text(const Context& context, std::string url);

}  // namespace stoker::fetch
