#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/result.hpp"

namespace stoker {

// Reads a tar or zip archive, an entry at a time. It writes nothing, so where a name or a link
// leads is for the caller to check. A damaged tar is Fault::server, and a damaged zip Fault::input.
class ArchiveReader {
 public:
  struct Entry {
    enum class Kind : std::uint8_t { file, folder, symbolic_link, hard_link, other };

    Kind kind = Kind::other;
    std::string name;
    std::string target;  // Of a link.
    bool is_executable = false;
  };
  // A piece stays valid until the next call. An empty one is the end.
  using NextPiece = std::function<Result<std::string_view>()>;
  // The offset is never past the end. Gives the number of bytes read.
  using ReadAt = std::function<Result<std::size_t>(std::uint64_t offset, std::span<char> room)>;
  using Sink = std::function<Result<>(std::string_view)>;

  static Result<ArchiveReader> open_tar(NextPiece next_piece);
  // Its files must be stored or deflated. Outside Windows, a name that is not ASCII can be read
  // only while LC_CTYPE is UTF-8.
  static Result<ArchiveReader> open_zip(ReadAt read_at, std::uint64_t size);

  ArchiveReader(ArchiveReader&& other) noexcept;
  ~ArchiveReader();

  // Nothing after the last.
  Result<std::optional<Entry>> next();
  // The latest entry's content, and never more than its stated size. A wrong checksum is an error
  // that may come after some pieces.
  Result<> read(const Sink& sink);

 private:
  struct State;
  explicit ArchiveReader(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace stoker
