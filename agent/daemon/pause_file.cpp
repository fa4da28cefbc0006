#include "agent/daemon/pause_file.hpp"

#include <algorithm>

#include "agent/settings/runner_folder.hpp"
#include "common/text/text.hpp"
#include "common/text/unicode.hpp"
#include "platform/files.hpp"

namespace stoker::daemon {

std::string describe_requested_pause(std::string_view note) {
  auto line = to_valid_utf8(trim(note));
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, ' ');
  return concat("It is paused until \"stoker resume\"", line.empty() ? "" : ": ", line,
                line.ends_with('.') ? "" : ".");
}

Result<> store_pause(const Path& directory, std::string_view note) {
  return platform::replace_private_file(settings::RunnerFolder(directory).pause_file(), note,
                                        platform::Durability::synced);
}

Result<> erase_pause(const Path& directory) {
  const auto file = settings::RunnerFolder(directory).pause_file();
  if (!platform::is_file(file)) return success();
  STOKER_TRY(platform::remove_tree(file));
  return platform::sync_directory(directory);
}

// One that cannot be read pauses all the same.
std::string stored_pause(const Path& directory) {
  constexpr std::size_t kLongestNote = std::size_t{32} * 1024;
  const auto file = settings::RunnerFolder(directory).pause_file();
  if (!platform::is_file(file)) return {};
  const auto note = platform::read_file(file, kLongestNote);
  return describe_requested_pause(note ? *note : "");
}

}  // namespace stoker::daemon
