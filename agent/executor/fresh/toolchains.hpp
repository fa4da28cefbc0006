#pragma once

#include "agent/executor/environment.hpp"

namespace stoker::executor::fresh {

// What the environment leads to, and a job must therefore see.
struct Toolchains {
  std::vector<Path> folders;      // None lies in another.
  std::vector<Path> files;        // Certificates and libraries, which are only read.
  std::vector<Path> credentials;  // In those folders.
};

// Nothing in it is one of `hidden`, and only a folder that PATH itself names may hold one.
Toolchains find_toolchains(const Environment& environment, const std::vector<Path>& hidden);

}  // namespace stoker::executor::fresh
