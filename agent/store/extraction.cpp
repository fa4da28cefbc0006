#include "agent/store/extraction.hpp"

#include <algorithm>

#include "agent/store/catalog.hpp"
#include "agent/store/parts.hpp"
#include "common/crypto/crypto.hpp"
#include "common/zip.hpp"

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

ZipReader::Source source_for(File& file) {
  return [&file](std::uint64_t offset, std::size_t count) -> Result<std::string> {
    STOKER_TRY(file.seek(offset));
    std::string bytes(count, '\0');
    STOKER_LET(read, file.read(bytes));
    bytes.resize(read);
    return bytes;
  };
}

Result<> write_entry(const ZipReader& zip, const ZipReader::Entry& entry, const Path& path) {
  STOKER_TRY(platform::make_directory(path.parent_path()));
  STOKER_LET(file, File::open(path, File::Mode::overwrite));
  const auto written = zip.read(entry, [&](std::string_view bytes) { return file.write(bytes); });
  if (!written) {
    STOKER_TRY(platform::remove_tree(path));
    return written.error();
  }
  return entry.is_executable ? platform::make_executable(path) : success();
}

Result<std::size_t> unzip(const Path& content, std::uint64_t size, const Path& destination) {
  STOKER_LET(file, File::open(content, File::Mode::read));
  STOKER_LET(zip, ZipReader::open(source_for(file), size));
  for (const auto& entry : zip.entries()) STOKER_TRY(place_for(entry.name, destination));
  std::size_t files = 0;
  for (const auto& entry : zip.entries()) {
    STOKER_LET(path, place_for(entry.name, destination));
    const bool is_folder = entry.name.ends_with('/');
    STOKER_TRY(is_folder ? platform::make_directory(path) : write_entry(zip, entry, path));
    if (!is_folder) ++files;
  }
  return files;
}

}  // namespace

Result<std::size_t> extract(const Path& store, const Entry& artifact, const Path& destination) {
  const auto content = Catalog::content_of(store, artifact.id);
  STOKER_TRY(check_digest(content, artifact));
  if (artifact.is_zip()) return unzip(content, artifact.size, destination);
  STOKER_LET(path, place_for(artifact.name, destination));
  STOKER_TRY(platform::make_directory(destination));
  STOKER_TRY(platform::copy_file(content, path));
  return std::size_t{1};
}

}  // namespace stoker::store
