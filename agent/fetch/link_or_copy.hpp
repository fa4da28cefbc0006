#pragma once

#include <filesystem>

#include "platform/files.hpp"

namespace stoker::fetch {

// For a file that is replaced and never changed.
inline Result<> link_or_copy(const Path& from, const Path& to) {
  std::error_code refused;
  std::filesystem::create_hard_link(from, to, refused);
  return refused ? platform::copy_file(from, to) : success();
}

}  // namespace stoker::fetch
