#pragma once

#include <functional>

#include "common/text/text.hpp"
#include "platform/files.hpp"

namespace stoker::store {

// The pieces of one upload, which arrive side by side and in any order. They are all on disk, so
// an upload goes on after a restart. Every call blocks.
class Parts {
 public:
  struct Joined {
    Path file;
    std::uint64_t size = 0;
    std::string digest;
  };

  explicit Parts(Path folder) : folder_(std::move(folder)) {}

  // A client's label for a part becomes hex digits, so it can name nothing but a part.
  static Result<std::string> name_for_label(std::string_view label);
  static std::string name_for_offset(std::uint64_t offset);

  // A part is written here first, and counts once it is kept. Gives the size of what it replaces.
  [[nodiscard]] Path new_draft() const;
  [[nodiscard]] Result<std::uint64_t> keep(const Path& draft, std::string_view name) const;

  // Says which parts make the whole.
  [[nodiscard]] Result<> set_order(const Strings& names) const;
  // The same, for parts that are named by their offsets.
  [[nodiscard]] Result<> order_by_offsets() const;
  // Into one file that is synced to disk.
  [[nodiscard]] Result<Joined> join() const;

 private:
  Path folder_;
};

// Passes a whole file on, a piece at a time.
Result<> read_in_pieces(const Path& file, const std::function<Result<>(std::string_view)>& sink);

inline constexpr std::size_t kPieceSize = std::size_t{256} * 1024;

}  // namespace stoker::store
