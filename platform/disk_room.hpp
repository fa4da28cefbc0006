#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <system_error>

#include "platform/path.hpp"

// Whether a folder can be written to, and room that is set aside for when its disk is full.
namespace stoker::platform {

// Blocks that no other writer can take. There are none where the file system cannot set any aside.
class HeldRoom {
 public:
  // For what is yet to be appended to that file.
  static std::unique_ptr<HeldRoom> for_file(const Path& file);
  // For whatever is written on that folder's disk after release(). It has no name there. Windows
  // has no such files, and holds nothing.
  static std::unique_ptr<HeldRoom> for_disk_of(const Path& folder);
  virtual ~HeldRoom() = default;

  // The file's size stays as it is. A disk that lacks the room gives a part of it, or none.
  virtual void hold(std::uint64_t begin, std::uint64_t end) = 0;
  // What lies past the file's end. Nothing may append to it meanwhile.
  virtual void release() = 0;
};

struct Inodes {
  std::uint64_t free = 0;
  std::uint64_t total = 0;  // 0 if the file system has no fixed number.
};
Inodes inodes_at(const Path& folder);

// Only asks, so it leaves an idle disk at rest. It knows nothing of room or quotas.
std::error_code ask_to_write_in(const Path& folder);
// Writes a small file that is gone at once. No error if the file system cannot make such a one.
std::error_code try_to_write_in(const Path& folder);
// By the folder's mode, for a daemon that is root.
bool is_closed_to(const std::string& job_user, const Path& folder);
// Of bytes, of inodes or of a quota.
bool is_lack_of_room(const std::error_code& error);

}  // namespace stoker::platform
