#pragma once

#include <filesystem>
#include <functional>

#include "common/result.hpp"
#include "common/text/text.hpp"

namespace stoker::http {

// Root certificates, in whichever form a system keeps them.
struct TrustedRoots {
  std::filesystem::path hashed_folder;  // As `openssl rehash` makes it. It is read on demand.
  std::filesystem::path bundle;         // PEM.
  Strings certificates;                 // DER.
  // Of a system that judges chains itself, and then takes the place of the three above. It gets
  // what a server has sent, in DER and its own first, and its name, or none for an address. It
  // may block.
  std::function<Result<>(const Strings& chain, const std::string& name)> verify;
};

}  // namespace stoker::http
