#pragma once

#include <filesystem>

#include "common/text/text.hpp"

namespace stoker::http {

// Root certificates, in whichever form a system keeps them.
struct TrustedRoots {
  std::filesystem::path hashed_folder;  // As `openssl rehash` makes it. It is read on demand.
  std::filesystem::path bundle;         // PEM.
  Strings certificates;                 // DER.
};

}  // namespace stoker::http
