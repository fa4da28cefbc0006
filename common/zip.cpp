#include "common/zip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <new>

#include "common/crypto/raw_bytes.hpp"
#include "common/text/text.hpp"

namespace stoker {
namespace {

constexpr std::string_view kFileMark = "PK\3\4";
constexpr std::string_view kEntryMark = "PK\1\2";
constexpr std::string_view kEndMark = "PK\5\6";
constexpr std::string_view kWideEndMark = "PK\6\6";
constexpr std::string_view kWideLocatorMark = "PK\6\7";
constexpr std::size_t kFileHeaderSize = 30;
constexpr std::size_t kEntrySize = 46;
constexpr std::size_t kEndSize = 22;
constexpr std::size_t kWideEndSize = 56;
constexpr std::size_t kWideLocatorSize = 20;
constexpr std::size_t kPieceSize = std::size_t{256} * 1024;
constexpr std::uint64_t kStored = 0;
constexpr std::uint64_t kDeflated = 8;

Error damaged_zip() {
  return input_error("the zip archive is damaged");
}

// Little-endian. What lies past the end counts as zero.
std::uint64_t field(std::string_view record, std::size_t offset, std::size_t width) {
  const auto bytes = record.substr(std::min(offset, record.size()), width);
  std::uint64_t value = 0;
  for (auto i = bytes.size(); i-- > 0;) value = value << 8U | static_cast<unsigned char>(bytes[i]);
  return value;
}

Result<std::string> read_record(const ZipReader::Source& source, std::uint64_t offset,
                                std::size_t size, std::string_view mark = {}) {
  STOKER_LET(record, source(offset, size));
  if (record.size() != size || !record.starts_with(mark)) return damaged_zip();
  return std::move(record);
}

struct Directory {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

Result<Directory> find_directory(const ZipReader::Source& source, std::uint64_t size) {
  if (size < kEndSize) return damaged_zip();
  // A comment may follow the end record.
  const auto length = std::min<std::uint64_t>(size, kWideLocatorSize + kEndSize + UINT16_MAX);
  STOKER_LET(bytes, read_record(source, size - length, length));
  const std::string_view tail = bytes;
  const auto end = tail.rfind(kEndMark, tail.size() - kEndSize);
  if (end == std::string_view::npos) return damaged_zip();
  if (end < kWideLocatorSize || !tail.substr(end - kWideLocatorSize).starts_with(kWideLocatorMark))
    return Directory{field(tail, end + 16, 4), field(tail, end + 12, 4)};
  STOKER_LET(wide, read_record(source, field(tail, end - kWideLocatorSize + 8, 8), kWideEndSize,
                               kWideEndMark));
  return Directory{field(wide, 48, 8), field(wide, 40, 8)};
}

// A number that does not fit its field stands among the extra fields, in this order.
void widen(ZipReader::Entry& entry, std::string_view extras) {
  constexpr std::uint64_t kWideNumbers = 1;
  for (std::size_t at = 0; at < extras.size(); at += 4 + field(extras, at + 2, 2)) {
    if (field(extras, at, 2) != kWideNumbers) continue;
    auto next = at + 4;
    for (auto* number : {&entry.size, &entry.packed_size, &entry.offset}) {
      if (*number == UINT32_MAX) *number = field(extras, std::exchange(next, next + 8), 8);
    }
  }
}

class Inflater {
 public:
  Inflater() {
    if (inflateInit2(&stream_, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  Result<> feed(std::string_view packed, const ZipReader::Sink& sink) {
    stream_.next_in = bytes_of(packed);
    stream_.avail_in = static_cast<uInt>(packed.size());
    int status = Z_OK;
    do {
      stream_.next_out = writable_bytes_of(buffer_);
      stream_.avail_out = static_cast<uInt>(buffer_.size());
      status = inflate(&stream_, Z_NO_FLUSH);
      if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) return damaged_zip();
      STOKER_TRY(sink({buffer_.data(), buffer_.size() - stream_.avail_out}));
    } while (status == Z_OK && stream_.avail_out == 0);
    return success();
  }

 private:
  z_stream stream_{};
  std::string buffer_ = std::string(kPieceSize / 4, '\0');
};

}  // namespace

Result<ZipReader> ZipReader::open(Source source, std::uint64_t size) {
  constexpr std::uint64_t kOwnerMayExecute = 0100;
  STOKER_LET(directory, find_directory(source, size));
  if (directory.offset > size || directory.size > size - directory.offset) return damaged_zip();
  ZipReader reader;
  for (auto at = directory.offset; at < directory.offset + directory.size;) {
    STOKER_LET(record, read_record(source, at, kEntrySize, kEntryMark));
    const auto name_size = field(record, 28, 2);
    STOKER_LET(rest, read_record(source, at + kEntrySize, name_size + field(record, 30, 2)));
    reader.entries_.push_back({.name = rest.substr(0, name_size),
                               .is_executable = (field(record, 40, 2) & kOwnerMayExecute) != 0,
                               .size = field(record, 24, 4),
                               .packed_size = field(record, 20, 4),
                               .offset = field(record, 42, 4),
                               .method = field(record, 10, 2),
                               .checksum = field(record, 16, 4)});
    widen(reader.entries_.back(), std::string_view(rest).substr(name_size));
    at += kEntrySize + rest.size() + field(record, 32, 2);
  }
  reader.source_ = std::move(source);
  return reader;
}

Result<> ZipReader::read(const Entry& entry, const Sink& sink) const {
  if (entry.method != kStored && entry.method != kDeflated)
    return input_error(concat(entry.name, " is packed by a method other than deflate"));
  STOKER_LET(header, read_record(source_, entry.offset, kFileHeaderSize, kFileMark));
  const auto start = entry.offset + kFileHeaderSize + field(header, 26, 2) + field(header, 28, 2);

  std::uint64_t size = 0;
  uLong checksum = 0;
  const Sink checked = [&](std::string_view bytes) -> Result<> {
    size += bytes.size();
    if (size > entry.size) return damaged_zip();
    checksum = crc32(checksum, bytes_of(bytes), static_cast<uInt>(bytes.size()));
    return sink(bytes);
  };
  Inflater inflater;
  for (std::uint64_t done = 0; done < entry.packed_size; done += kPieceSize) {
    STOKER_LET(piece, read_record(source_, start + done,
                                  std::min<std::uint64_t>(kPieceSize, entry.packed_size - done)));
    STOKER_TRY(entry.method == kStored ? checked(piece) : inflater.feed(piece, checked));
  }
  return size == entry.size && checksum == entry.checksum ? success() : damaged_zip();
}

}  // namespace stoker
