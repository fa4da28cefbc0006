// The part of files.hpp that is the same on every system.
#include "platform/files.hpp"

#include <algorithm>

#include "common/crypto.hpp"
#include "common/text.hpp"

namespace stoker::platform {
namespace {

namespace fs = std::filesystem;

Result<> outcome(std::string_view verb, const Path& path, const std::error_code& cause) {
  if (cause) return file_error(verb, path, cause);
  return success();
}

// Tools such as Go's module cache leave directories that their owner cannot write to.
void allow_removal(const Path& path) {
  std::error_code ignored;  // Whatever stays in the way is reported by the removal itself.
  const auto status = fs::symlink_status(path, ignored);
  if (fs::is_symlink(status)) return;
  fs::permissions(path, fs::perms::owner_all, fs::perm_options::add, ignored);
  if (!fs::is_directory(status)) return;
  if (const auto entries = list_directory(path)) std::ranges::for_each(*entries, allow_removal);
}

}  // namespace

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
  const Path draft = concat(path.string(), ".new");
  STOKER_TRY(remove_tree(draft));
  {
    STOKER_LET(file, File::open(draft, File::Mode::append_private));
    STOKER_TRY(file.write(bytes));
    if (durability == Durability::synced) STOKER_TRY(file.sync());
  }
  std::error_code error;
  fs::rename(draft, path, error);
  STOKER_TRY(outcome("replace", path, error));
  return durability == Durability::synced ? sync_directory(path.parent_path()) : success();
}

Result<> make_directory(const Path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  return outcome("create the folder", path, error);
}

Result<Path> make_temporary_directory(std::string_view prefix) {
  std::error_code error;
  const auto parent = fs::temp_directory_path(error);
  if (error)
    return file_error("use", "the folder for temporary files", error)
        .advising("Check the variable TMPDIR.");
  const auto path = resolve(parent) / concat(prefix, random_hex(6));
  STOKER_TRY(make_private_directory(path));
  return path;
}

Result<> remove_tree(const Path& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (!error) return success();
  allow_removal(path);
  fs::remove_all(path, error);
  return outcome("remove", path, error);
}

Result<> copy_file(const Path& from, const Path& to) {
  STOKER_TRY(make_directory(to.parent_path()));
  std::error_code error;
  fs::remove(to, error);  // If it stays, the copy says why.
  if (is_link(from)) {
    fs::copy_symlink(from, to, error);
  } else {
    fs::copy_file(from, to, error);
  }
  return outcome(concat("copy ", from.string(), " to"), to, error);
}

Result<> move_file(const Path& from, const Path& to) {
  std::error_code error;
  fs::rename(from, to, error);
  if (!error) return success();
  STOKER_TRY(platform::copy_file(from, to));
  return remove_tree(from);
}

Result<> make_executable(const Path& path) {
  constexpr auto kExecute = fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec;
  std::error_code error;
  fs::permissions(path, kExecute, fs::perm_options::add, error);
  return outcome("change the mode of", path, error);
}

Result<> link_directory(const Path& target, const Path& link) {
  std::error_code error;
  fs::create_directory_symlink(target, link, error);
  return outcome("create the link", link, error);
}

Result<std::vector<Path>> list_directory(const Path& path) {
  std::vector<Path> entries;
  std::error_code error;
  for (fs::directory_iterator at(path, error), end; !error && at != end; at.increment(error)) {
    entries.push_back(at->path());
  }
  STOKER_TRY(outcome("list", path, error));
  std::ranges::sort(entries, {}, &Path::native);
  return entries;
}

bool path_exists(const Path& path) {
  std::error_code unknown;
  return fs::exists(path, unknown);
}

bool is_file(const Path& path) {
  std::error_code unknown;
  return fs::is_regular_file(path, unknown);
}

bool is_folder(const Path& path) {
  std::error_code unknown;
  return fs::is_directory(path, unknown);
}

bool is_link(const Path& path) {
  std::error_code unknown;
  return fs::is_symlink(path, unknown);
}

Path resolve(const Path& path) {
  std::error_code error;
  const auto whole = fs::absolute(path, error);
  auto resolved = fs::weakly_canonical(whole, error);
  if (error) resolved = whole.lexically_normal();
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

bool is_inside(const Path& path, const Path& folder) {
  const auto relative = path.lexically_normal().lexically_relative(folder.lexically_normal());
  return !relative.empty() && *relative.begin() != "..";
}

}  // namespace stoker::platform
