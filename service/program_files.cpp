#include "service/program_files.hpp"

#include <filesystem>
#include <vector>

#include "common/crypto/crypto.hpp"
#include "common/text/text.hpp"
#include "platform/files.hpp"

namespace stoker::service {
namespace {

constexpr std::string_view kSetAside = ".stoker-old";

// Those that are still in use stay.
Result<> remove_set_aside(const Path& folder) {
  STOKER_LET(entries, platform::list_directory(folder));
  for (const auto& entry : entries) {
    std::error_code in_use;
    if (entry.extension() == kSetAside) std::filesystem::remove(entry, in_use);
  }
  return success();
}

Path aside_of(Path file) {
  return file.concat(concat(".", random_hex(4), kSetAside));
}

Result<> swap_in(const Path& copy, const Path& target, UndoList& undo) {
  if (platform::path_exists(target)) {
    const auto old = aside_of(target);
    STOKER_TRY(platform::rename(target, old));
    undo.add([old, target] { static_cast<void>(platform::rename(old, target)); });
  }
  STOKER_TRY(platform::rename(copy, target));
  // Not over it, since a worker may have been started from it by then.
  undo.add([copy, target] { static_cast<void>(platform::rename(target, copy)); });
  return success();
}

}  // namespace

Result<> replace_program(const Path& executable, const Path& installed, UndoList& undo) {
  struct Part {
    Path source;
    Path target;
    Path copy = aside_of(target);
  };
  const auto folder = installed.parent_path();
  STOKER_TRY(remove_set_aside(folder));
  STOKER_LET(entries, platform::list_directory(executable.parent_path()));
  std::vector<Part> parts;
  for (const auto& entry : entries) {
    if (equals_ignoring_case(entry.extension().string(), ".dll"))
      parts.push_back({entry, folder / entry.filename()});
  }
  parts.push_back({executable, installed});
  // All are copied first, so that a starting worker finds a mix for a moment only.
  for (const auto& part : parts) STOKER_TRY(platform::copy_file(part.source, part.copy));
  for (const auto& part : parts) STOKER_TRY(swap_in(part.copy, part.target, undo));
  return success();
}

}  // namespace stoker::service
