#pragma once

#include "agent/source/workbench.hpp"

namespace stoker::source {

struct Download {
  std::string url;
  std::string title;  // For the log, since the URL may be signed.
  StringMap headers;
  std::string sha256;  // In hex. If it is given, any other content is an error.
  // Short by default, since there is mostly another place to try.
  Duration patience = std::chrono::seconds(3);
};

// One that takes long says how far it has come, every few seconds.
Task<Result<>> download_file(const Workbench& bench, const Download& download, const Path& file);
Task<Result<std::string>> download_text(const Workbench& bench, std::string url);

}  // namespace stoker::source
