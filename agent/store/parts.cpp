#include "agent/store/parts.hpp"

#include <set>

#include "common/crypto/crypto.hpp"

namespace stoker::store {
namespace {

constexpr std::string_view kOrderFile = "order";
constexpr std::string_view kOffsetPrefix = "at-";
constexpr std::size_t kLongestLabel = 100;  // Azure's are 64 bytes, in base64.
constexpr std::size_t kLargestOrder = std::size_t{16} * 1024 * 1024;

}  // namespace

Result<std::string> Parts::name_for_label(std::string_view label) {
  if (label.empty() || label.size() > kLongestLabel)
    return input_error(concat("a block's id must have 1 to ", kLongestLabel, " characters"));
  return to_hex(label);
}

std::string Parts::name_for_offset(std::uint64_t offset) {
  return concat(kOffsetPrefix, offset);
}

Path Parts::new_draft() const {
  return folder_ / concat("draft-", random_hex(6));
}

Result<std::uint64_t> Parts::keep(const Path& draft, std::string_view name) const {
  const auto replaced = platform::size_of(folder_ / name);
  STOKER_TRY(platform::rename(draft, folder_ / name));
  return replaced;
}

Result<> Parts::set_order(const Strings& names) const {
  // A part that is named again and again would get round the limit on what is received.
  std::set<std::string_view> seen;
  for (const auto& name : names) {
    if (!platform::is_file(folder_ / name) || !seen.insert(name).second)
      return input_error("the list names a block that was not uploaded, or names one twice");
  }
  return platform::replace_private_file(folder_ / kOrderFile, stoker::join(names, "\n"),
                                        platform::Durability::cached);
}

Result<> Parts::order_by_offsets() const {
  Strings names;
  for (std::uint64_t offset = 0;;) {
    auto name = name_for_offset(offset);
    const auto size = platform::size_of(folder_ / name);
    if (size == 0) return set_order(names);
    names.push_back(std::move(name));
    offset += size;
  }
}

Result<Parts::Joined> Parts::join() const {
  if (!platform::is_file(folder_ / kOrderFile))
    return input_error("the content has not been uploaded to its end");
  STOKER_LET(order, platform::read_file(folder_ / kOrderFile, kLargestOrder));
  Joined joined{.file = new_draft()};
  STOKER_LET(file, platform::File::open(joined.file, platform::File::Mode::overwrite));
  Sha256 hash;
  for (const auto name : split_lines(order)) {
    STOKER_TRY(read_in_pieces(folder_ / name, [&](std::string_view bytes) {
      hash.update(bytes);
      joined.size += bytes.size();
      return file.write(bytes);
    }));
  }
  STOKER_TRY(file.sync());
  joined.digest = concat("sha256:", to_hex(hash.finish()));
  return joined;
}

Result<> read_in_pieces(const Path& file, const std::function<Result<>(std::string_view)>& sink) {
  STOKER_LET(opened, platform::File::open(file, platform::File::Mode::read));
  std::string piece(kPieceSize, '\0');
  while (true) {
    STOKER_LET(count, opened.read(piece));
    if (count == 0) return success();
    STOKER_TRY(sink({piece.data(), count}));
  }
}

}  // namespace stoker::store
