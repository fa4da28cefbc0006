#include "agent/fetch/archive.hpp"

#include <utility>

#include "common/archive_reader.hpp"
#include "common/gzip.hpp"
#include "common/text/unicode.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"

namespace stoker::fetch {
namespace {

using Kind = ArchiveReader::Entry::Kind;

// Deflate packs at most about 1,000 bytes into one, so this also bounds what is held unpacked.
constexpr std::size_t kPackedPieceSize = std::size_t{8} * 1024;

Result<> unless_stopped(const StopToken& stop) {
  return stop.stop_requested() ? machine_error("The unpacking was stopped") : success();
}

// Not libarchive's own filter, which does not compare the checksum.
class GzipFile {
 public:
  GzipFile(platform::File file, const StopToken& stop) : file_(std::move(file)), stop_(stop) {}

  // Valid until the next call, and empty at the end.
  Result<std::string_view> next_piece() {
    piece_.clear();
    while (piece_.empty()) {
      STOKER_TRY(unless_stopped(stop_));
      STOKER_LET(count, file_.read(packed_));
      if (count == 0) break;
      STOKER_TRY(gunzip_.feed({packed_.data(), count}, [this](std::string_view bytes) {
        piece_ += bytes;
        return success();
      }));
    }
    if (piece_.empty()) STOKER_TRY(gunzip_.finish());
    return std::string_view(piece_);
  }

  // The checksum comes after the archive's padding.
  Result<> read_to_end() {
    while (true) {
      STOKER_LET(piece, next_piece());
      if (piece.empty()) return success();
    }
  }

 private:
  platform::File file_;
  const StopToken& stop_;
  Gunzip gunzip_;
  std::string packed_ = std::string(kPackedPieceSize, '\0');
  std::string piece_;
};

class Unpacker {
 public:
  Unpacker(const Path& into, TopFolder top)
      : into_(into), strips_top_(top == TopFolder::stripped) {}

  Result<> add(const ArchiveReader::Entry& entry, ArchiveReader& reader) {
    STOKER_LET(path, place_of(entry.name));
    if (entry.kind == Kind::folder) return platform::make_directory(path);
    if (path == into_) return server_error("the archive has a file beside its top folder");
    STOKER_TRY(platform::make_directory(path.parent_path()));
    if (entry.kind == Kind::symbolic_link) links_.emplace_back(path, to_valid_utf8(entry.target));
    if (entry.kind == Kind::hard_link) {
      STOKER_LET(original, place_of(entry.target));
      return platform::copy_file(original, path);
    }
    if (entry.kind != Kind::file) return success();
    STOKER_LET(file, platform::File::open(path, platform::File::Mode::overwrite));
    STOKER_TRY(reader.read([&](std::string_view bytes) { return file.write(bytes); }));
    return entry.is_executable ? platform::make_executable(path) : success();
  }

  // Links come last, when every folder is already a real one, so nothing is written through one.
  Result<> finish(const StopToken& stop) {
    for (const auto& [link, target] : links_) {
      STOKER_TRY(unless_stopped(stop));
      if (!platform::system().is_windows()) {
        STOKER_TRY(platform::link_directory(target, link));
      } else if (const auto real = link.parent_path() / target;
                 platform::is_inside(real, into_) && platform::is_file(real)) {
        STOKER_TRY(platform::copy_file(real, link));
      }
    }
    return platform::make_directory(into_);
  }

 private:
  Result<Path> place_of(std::string_view name) {
    auto path = into_;
    bool is_top = strips_top_;
    for (const auto part : split(name, '/')) {
      if (part.empty() || part == ".") continue;
      // Windows takes these for a separator and a drive, and drops dots and spaces at a name's end.
      const bool is_odd = platform::system().is_windows() &&
                          (part.find_first_of("\\:") != std::string_view::npos ||
                           part.find_first_not_of(". ") == std::string_view::npos);
      if (part == ".." || is_odd)
        return server_error(concat("the archive has the unsafe name ", to_valid_utf8(name)));
      if (!std::exchange(is_top, false)) {
        path /= to_valid_utf8(part);
      } else if (top_.empty()) {
        top_ = part;
      } else if (top_ != part) {
        return server_error("the archive has more than one top folder");
      }
    }
    return path;
  }

  const Path& into_;
  bool strips_top_;
  std::string top_;
  std::vector<std::pair<Path, Path>> links_;
};

}  // namespace

Result<> unpack_archive(const Path& archive, const Path& into, TopFolder top,
                        const StopToken& stop) {
  STOKER_LET(file, platform::File::open(archive, platform::File::Mode::read));
  GzipFile gzip(std::move(file), stop);
  STOKER_LET(reader, ArchiveReader::open_tar([&] { return gzip.next_piece(); }));
  Unpacker unpacker(into, top);
  while (true) {
    STOKER_TRY(unless_stopped(stop));
    STOKER_LET(entry, reader.next());
    if (!entry) break;
    STOKER_TRY(unpacker.add(*entry, reader));
  }
  STOKER_TRY(gzip.read_to_end());
  return unpacker.finish(stop);
}

}  // namespace stoker::fetch
