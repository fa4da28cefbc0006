#include "platform/stream_joiner.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "platform/files.hpp"
#include "platform/linux/descriptor.hpp"

namespace stoker::platform {

Result<bool> provide_stream_joiner(const Path& file) {
  using namespace std::string_view_literals;
  constexpr auto kProgram =
#include "join_streams.inc"
      ""sv;
  if (kProgram.empty()) return false;
  if (const auto present = read_file(file, kProgram.size());
      is_link(file) || !present || *present != kProgram) {
    STOKER_TRY(remove_tree(file));
    constexpr mode_t kForAll = 0755;
    const Descriptor made(::open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, kForAll));
    if (!made || ::fchmod(made.get(), kForAll) != 0)
      return file_error("create", file, last_error());
    if (const auto error = write_all(made.get(), kProgram)) return file_error("write", file, error);
  }
  return ::access(file.c_str(), X_OK) == 0;
}

}  // namespace stoker::platform
