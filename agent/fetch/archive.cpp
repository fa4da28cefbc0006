#include "agent/fetch/archive.hpp"

#include <optional>

#include "common/gzip.hpp"
#include "common/tar.hpp"
#include "common/text/unicode.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"

namespace stoker::fetch {
namespace {

using Kind = TarReader::Entry::Kind;

class Unpacker {
 public:
  Unpacker(const Path& into, TopFolder top)
      : into_(into), strips_top_(top == TopFolder::stripped) {}

  Result<> begin(const TarReader::Entry& entry) {
    file_.reset();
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
    file_ = std::move(file);
    return entry.is_executable ? platform::make_executable(path) : success();
  }

  Result<> write(std::string_view bytes) { return file_ ? file_->write(bytes) : success(); }

  // Links come last, when every folder is already a real one, so nothing is written through one.
  Result<> finish() {
    file_.reset();
    for (const auto& [link, target] : links_) {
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
      if (part == ".." || is_odd || contains(part, {"\0", 1}))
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
  std::optional<platform::File> file_;
  std::vector<std::pair<Path, Path>> links_;
};

}  // namespace

Result<> unpack_archive(const Path& archive, const Path& into, TopFolder top) {
  Unpacker unpacker(into, top);
  TarReader tar(std::bind_front(&Unpacker::begin, &unpacker),
                std::bind_front(&Unpacker::write, &unpacker));
  Gunzip gunzip;
  STOKER_LET(file, platform::File::open(archive, platform::File::Mode::read));
  std::string buffer(std::size_t{64} * 1024, '\0');
  while (true) {
    STOKER_LET(count, file.read(buffer));
    if (count == 0) break;
    STOKER_TRY(gunzip.feed({buffer.data(), count}, std::bind_front(&TarReader::feed, &tar)));
  }
  STOKER_TRY(gunzip.finish());
  STOKER_TRY(tar.finish());
  return unpacker.finish();
}

}  // namespace stoker::fetch
