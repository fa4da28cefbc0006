#pragma once

#include <string>

namespace stoker::http {

// How this machine reaches servers. Each is empty if it is not set.
struct NetworkSettings {
  std::string https_proxy;
  std::string http_proxy;
  std::string no_proxy;
  std::string ca_file;  // Trusted beside the system's roots.
};

}  // namespace stoker::http
