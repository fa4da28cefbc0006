// The part of files.hpp that is the same on every system.
#include "platform/files.hpp"

#include <algorithm>
#include <utility>

#include "common/crypto/crypto.hpp"
#include "common/text/text.hpp"
#include "platform/system.hpp"

namespace stoker::platform {

File::File(File&& other) noexcept
    : handle_(std::exchange(other.handle_, kClosed)), path_(std::move(other.path_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(handle_, other.handle_);
  std::swap(path_, other.path_);
  return *this;
}

Error file_error(std::string_view verb, const Path& path, const std::error_code& cause) {
  return machine_error(concat("cannot ", verb, " ", path.string(), ": ", cause.message()));
}

Result<std::string> read_file(const Path& path, std::size_t limit, File::Mode mode) {
  constexpr std::size_t kFirstRead = 4096;
  STOKER_LET(file, File::open(path, mode));
  std::string bytes;
  std::size_t filled = 0;
  while (filled <= limit) {
    if (filled == bytes.size()) bytes.resize(std::min(std::max(2 * filled, kFirstRead), limit + 1));
    STOKER_LET(count, file.read(std::span(bytes).subspan(filled)));
    if (count == 0) {
      bytes.resize(filled);
      return bytes;
    }
    filled += count;
  }
  return input_error(concat(path.string(), " is larger than the limit of ", limit, " bytes"));
}

Result<> write_file(const Path& path, std::string_view bytes) {
  STOKER_LET(file, File::open(path, File::Mode::overwrite));
  return file.write(bytes);
}

Result<> replace_private_file(const Path& path, std::string_view bytes, Durability durability) {
  const auto draft = draft_of(path);
  STOKER_TRY(remove_tree(draft));
  {
    STOKER_LET(file, File::open(draft, File::Mode::append_private));
    STOKER_TRY(file.write(bytes));
    if (durability == Durability::synced) STOKER_TRY(file.sync());
  }
  STOKER_TRY(platform::rename(draft, path));
  return durability == Durability::synced ? sync_directory(path.parent_path()) : success();
}

Path draft_of(const Path& path) {
  return concat(path.string(), ".new");
}

Result<> settle_draft(const Path& path) {
  const auto draft = draft_of(path);
  if (!path_exists(draft)) return success();
  return path_exists(path) ? remove_tree(draft) : platform::rename(draft, path);
}

Result<Path> make_temporary_directory(std::string_view prefix) {
  std::error_code error;
  const auto parent = std::filesystem::temp_directory_path(error);
  if (error)
    return file_error("use", "the folder for temporary files", error)
        .advising(concat("Check the variable ", system().is_windows() ? "TMP." : "TMPDIR."));
  const auto path = resolve(parent) / concat(prefix, random_hex(6));
  STOKER_TRY(make_private_directory(path));
  return path;
}

Result<> move_file(const Path& from, const Path& to) {
  if (platform::rename(from, to)) return success();
  STOKER_TRY(platform::copy_file(from, to));
  return remove_tree(from);
}

namespace {

// Whole, and with no part that is empty, "." or "..".
bool is_plain(const Path::string_type& text) {
  if (text.empty() || text.front() != '/') return false;
  std::size_t dots = 0;
  std::size_t length = 0;
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at] != '/') {
      ++length;
      if (text[at] == '.') ++dots;
    } else if (std::exchange(length, 0) == std::exchange(dots, 0)) {
      return false;
    }
  }
  return text.size() == 1 || length != dots;
}

}  // namespace

bool is_inside(const Path& path, const Path& folder) {
  // Planning a job's mounts asks this thousands of times, nearly always of plain paths.
  if (system().name_case == KeyCase::exact && is_plain(path.native()) &&
      is_plain(folder.native())) {
    const auto length = folder.native().size();
    return path.native().starts_with(folder.native()) &&
           (length == 1 || path.native().size() == length || path.native()[length] == '/');
  }
  const auto comparable = [](const Path& any) {
    const bool ignores_case = system().name_case == KeyCase::ignored;
    return (ignores_case ? Path(to_upper(any.string())) : any).lexically_normal();
  };
  const auto relative = comparable(path).lexically_relative(comparable(folder));
  return !relative.empty() && *relative.begin() != "..";
}

}  // namespace stoker::platform
