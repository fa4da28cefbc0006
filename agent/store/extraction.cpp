#include "agent/store/extraction.hpp"

#include <algorithm>
#include <clocale>

#include "agent/store/catalog.hpp"
#include "agent/store/parts.hpp"
#include "common/archive_reader.hpp"
#include "common/crypto/crypto.hpp"

namespace stoker::store {
namespace {

using platform::File;

Result<> check_digest(const Path& content, const Entry& artifact) {
  Sha256 hash;
  STOKER_TRY(read_in_pieces(content, [&](std::string_view bytes) {
    hash.update(bytes);
    return success();
  }));
  if (concat("sha256:", to_hex(hash.finish())) == artifact.digest) return success();
  return machine_error(concat(content.string(), " has changed since it was uploaded"),
                       "Run its workflow again.");
}

// Backslashes and colons are refused everywhere, because on Windows they lead elsewhere.
Result<Path> place_for(std::string_view name, const Path& destination) {
  const auto steps = split(name, '/');
  if (name.empty() || name.starts_with('/') || std::ranges::count(steps, "..") > 0 ||
      std::ranges::any_of(name, [](unsigned char c) { return c < ' ' || c == '\\' || c == ':'; }))
    return input_error("it holds a file whose name leads out of the destination");
  auto path = destination;
  for (const auto step : steps) {
    if (step.empty()) continue;
    path /= step;
    if (platform::is_link(path))
      return input_error(concat(path.string(), " is a link"), "Extract into an empty folder.");
  }
  if (platform::path_exists(path) && !(name.ends_with('/') && platform::is_folder(path)))
    return input_error(concat(path.string(), " is already there"), "Extract into an empty folder.");
  return path;
}

Result<> write_entry(ArchiveReader& zip, const ArchiveReader::Entry& entry, const Path& path) {
  STOKER_TRY(platform::make_directory(path.parent_path()));
  STOKER_LET(file, File::open(path, File::Mode::overwrite));
  // A link becomes a file that holds its target.
  const auto written = entry.kind == ArchiveReader::Entry::Kind::symbolic_link
                           ? file.write(entry.target)
                           : zip.read([&](std::string_view bytes) { return file.write(bytes); });
  if (!written) {
    STOKER_TRY(platform::remove_tree(path));
    return written.error();
  }
  return entry.is_executable ? platform::make_executable(path) : success();
}

enum class Round : std::uint8_t { check, write };

Result<std::size_t> go_through_zip(const Path& content, std::uint64_t size, const Path& destination,
                                   Round round) {
  STOKER_LET(file, File::open(content, File::Mode::read));
  const auto read_at = [&](std::uint64_t offset, std::span<char> room) -> Result<std::size_t> {
    STOKER_TRY(file.seek(offset));
    return file.read(room);
  };
  STOKER_LET(zip, ArchiveReader::open_zip(read_at, size));
  for (std::size_t files = 0;;) {
    STOKER_LET(entry, zip.next());
    if (!entry) return files;
    STOKER_LET(path, place_for(entry->name, destination));
    const bool is_folder = entry->kind == ArchiveReader::Entry::Kind::folder;
    if (!is_folder) ++files;
    if (round == Round::write)
      STOKER_TRY(is_folder ? platform::make_directory(path) : write_entry(zip, *entry, path));
  }
}

Result<std::size_t> unzip(const Path& content, std::uint64_t size, const Path& destination) {
  // For names that are not ASCII. Windows does not know this locale, and needs none.
  static_cast<void>(std::setlocale(LC_CTYPE, "C.UTF-8"));
  STOKER_TRY(go_through_zip(content, size, destination, Round::check));
  return go_through_zip(content, size, destination, Round::write);
}

}  // namespace

Result<std::size_t> extract(const Path& store, const Entry& artifact, const Path& destination) {
  const auto content = Catalog::content_of(store, artifact.id);
  STOKER_TRY(check_digest(content, artifact));
  if (artifact.is_zip()) return unzip(content, artifact.size, destination);
  STOKER_LET(path, place_for(artifact.for_saving().name, destination));
  STOKER_TRY(platform::make_directory(destination));
  STOKER_TRY(platform::copy_file(content, path));
  return std::size_t{1};
}

}  // namespace stoker::store
