#include "common/tar.hpp"

#include <algorithm>
#include <charconv>

namespace stoker {
namespace {

constexpr std::size_t kBlock = 512;
constexpr std::uint64_t kLargestExtension = std::uint64_t{1024} * 1024;

struct Field {
  std::size_t offset;
  std::size_t size;

  [[nodiscard]] std::string_view text(std::string_view header) const {
    const auto bytes = header.substr(offset, size);
    return bytes.substr(0, bytes.find('\0'));
  }

  [[nodiscard]] std::uint64_t number(std::string_view header) const {
    const auto digits = trim(text(header));
    std::uint64_t value = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), value, 8);
    return value;
  }
};
constexpr Field kName{0, 100};
constexpr Field kMode{100, 8};
constexpr Field kSize{124, 12};
constexpr Field kChecksum{148, 8};
constexpr Field kType{156, 1};
constexpr Field kTarget{157, 100};
constexpr Field kMagic{257, 6};
constexpr Field kPrefix{345, 155};

Error damaged_tar() {
  return server_error("the tar archive is damaged");
}

bool adds_up(std::string_view header) {
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < header.size(); ++i)
    sum += i - kChecksum.offset < kChecksum.size ? ' ' : static_cast<unsigned char>(header[i]);
  return sum == kChecksum.number(header);
}

TarReader::Entry::Kind kind_of(char type) {
  using enum TarReader::Entry::Kind;
  switch (type) {
    case '\0':
    case '0': return file;
    case '1': return hard_link;
    case '2': return symbolic_link;
    case '5': return folder;
    default: return other;
  }
}

std::string_view take(std::string_view& bytes, std::uint64_t most) {
  const auto piece = bytes.substr(0, std::min<std::uint64_t>(most, bytes.size()));
  bytes.remove_prefix(piece.size());
  return piece;
}

}  // namespace

Result<> TarReader::feed(std::string_view bytes) {
  while (!bytes.empty() && !ended_) {
    if (content_left_ > 0) {
      const auto piece = take(bytes, content_left_);
      content_left_ -= piece.size();
      if (extension_type_ == 0) STOKER_TRY(on_content_(piece));
      if (extension_type_ != 0) extension_ += piece;
    } else if (padding_left_ > 0) {
      padding_left_ -= take(bytes, padding_left_).size();
    } else if (header_ += take(bytes, kBlock - header_.size()); header_.size() == kBlock) {
      STOKER_TRY(take_extension());
      STOKER_TRY(take_header(std::exchange(header_, {})));
    }
  }
  return success();
}

Result<> TarReader::finish() const {
  return ended_ ? success() : server_error("the tar archive is cut short");
}

Result<> TarReader::take_header(std::string_view header) {
  ended_ = header.find_first_not_of('\0') == std::string_view::npos;
  if (ended_) return success();
  if (!adds_up(header)) return damaged_tar();

  const char type = header[kType.offset];
  content_left_ = kSize.number(header);
  if (contains("xgLK", {&type, 1})) {
    extension_type_ = type;
  } else if (const auto size = parse_integer(overrides_.get("size"))) {
    content_left_ = static_cast<std::uint64_t>(*size);
  }
  padding_left_ = (kBlock - content_left_ % kBlock) % kBlock;
  if (extension_type_ != 0) return content_left_ <= kLargestExtension ? success() : damaged_tar();

  const auto prefix = kMagic.text(header) == "ustar" ? kPrefix.text(header) : "";
  StringMap fields{{"path", concat(prefix, prefix.empty() ? "" : "/", kName.text(header))},
                   {"linkpath", std::string(kTarget.text(header))}};
  fields.set_all(std::exchange(overrides_, {}));
  return on_entry_({kind_of(type), fields.get("path"), fields.get("linkpath"),
                    (kMode.number(header) & 0100) != 0});
}

Result<> TarReader::take_extension() {
  const auto type = std::exchange(extension_type_, 0);
  const auto text = std::exchange(extension_, {});
  if (type == 'L' || type == 'K')
    overrides_.set(type == 'L' ? "path" : "linkpath", text.substr(0, text.find('\0')));
  // pax records read "LENGTH key=value\n".
  for (std::string_view rest = text; type == 'x' && !rest.empty();) {
    const auto length = parse_integer(rest.substr(0, rest.find(' '))).value_or(0);
    const auto record = split_once(take(rest, static_cast<std::uint64_t>(length)), " ");
    const auto pair = record ? split_once(record->after, "=") : std::nullopt;
    if (!pair || !pair->after.ends_with('\n')) return damaged_tar();
    overrides_.set(pair->before, std::string(pair->after.substr(0, pair->after.size() - 1)));
  }
  return success();
}

}  // namespace stoker
