#include "common/archive_reader.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <boost/nowide/convert.hpp>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <new>

#include "common/text/text.hpp"

namespace stoker {
namespace {

// Where files have wide names, libarchive's narrow ones are in a code page. Elsewhere they are the
// archive's own bytes.
constexpr bool kHasWideNames = sizeof(std::filesystem::path::value_type) > 1;
constexpr std::size_t kZipPieceSize = std::size_t{64} * 1024;

std::optional<std::string> text_of(archive_entry* entry, const char* (*narrow)(archive_entry*),
                                   const wchar_t* (*wide)(archive_entry*)) {
  if (kHasWideNames) {
    if (const auto* text = wide(entry)) return boost::nowide::narrow(text);
  } else if (const auto* text = narrow(entry)) {
    return text;
  }
  return std::nullopt;
}

ArchiveReader::Entry::Kind kind_of(archive_entry* entry) {
  using enum ArchiveReader::Entry::Kind;
  switch (archive_entry_filetype(entry)) {
    case AE_IFREG: return file;
    case AE_IFDIR: return folder;
    case AE_IFLNK: return symbolic_link;
    default: return other;
  }
}

}  // namespace

struct ArchiveReader::State {
  enum class Format : std::uint8_t { tar, zip };

  explicit State(Format wanted) : format(wanted), handle(archive_read_new()) {
    if (handle == nullptr) throw std::bad_alloc();
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { archive_read_free(handle); }

  Result<> open() {
    if (kHasWideNames) archive_read_set_options(handle, "hdrcharset=UTF-8");
    archive_read_set_callback_data(handle, this);
    archive_read_set_read_callback(handle, on_read);
    return archive_read_open1(handle) == ARCHIVE_OK ? success() : failure();
  }

  [[nodiscard]] Error failure() const {
    if (source_error) return *source_error;
    return format == Format::tar ? server_error("the tar archive is damaged")
                                 : input_error("the zip archive is damaged");
  }

  static la_ssize_t on_read(archive* /*handle*/, void* data, const void** bytes) {
    auto& state = *static_cast<State*>(data);
    const auto piece = state.next_piece();
    if (!piece) {
      state.source_error = piece.error();
      return ARCHIVE_FATAL;
    }
    *bytes = piece->data();
    return std::ssize(*piece);
  }

  static la_int64_t on_seek(archive* /*handle*/, void* data, la_int64_t offset, int whence) {
    auto& state = *static_cast<State*>(data);
    la_int64_t base = 0;
    if (whence == SEEK_CUR) base = state.position;
    if (whence == SEEK_END) base = state.size;
    if (offset < -base || offset > state.size - base) return ARCHIVE_FATAL;
    return state.position = base + offset;
  }

  Format format;
  archive* handle;
  NextPiece next_piece;
  std::optional<Error> source_error;
  archive_entry* entry = nullptr;
  // Of a zip archive.
  std::string piece;
  la_int64_t position = 0;
  la_int64_t size = 0;
};

ArchiveReader::ArchiveReader(std::unique_ptr<State> state) : state_(std::move(state)) {}
ArchiveReader::ArchiveReader(ArchiveReader&& other) noexcept = default;
ArchiveReader::~ArchiveReader() = default;

Result<ArchiveReader> ArchiveReader::open_tar(NextPiece next_piece) {
  auto state = std::make_unique<State>(State::Format::tar);
  state->next_piece = std::move(next_piece);
  archive_read_support_format_tar(state->handle);
  STOKER_TRY(state->open());
  return ArchiveReader(std::move(state));
}

Result<ArchiveReader> ArchiveReader::open_zip(ReadAt read_at, std::uint64_t size) {
  auto state = std::make_unique<State>(State::Format::zip);
  state->size = static_cast<la_int64_t>(size);
  state->piece.resize(kZipPieceSize);
  state->next_piece = [&zip = *state, read = std::move(read_at)]() -> Result<std::string_view> {
    STOKER_LET(count, read(static_cast<std::uint64_t>(zip.position), zip.piece));
    zip.position += static_cast<la_int64_t>(count);
    return std::string_view(zip.piece.data(), count);
  };
  archive_read_support_format_zip(state->handle);
  archive_read_set_seek_callback(state->handle, State::on_seek);
  STOKER_TRY(state->open());
  return ArchiveReader(std::move(state));
}

Result<std::optional<ArchiveReader::Entry>> ArchiveReader::next() {
  auto& state = *state_;
  const bool is_tar = state.format == State::Format::tar;
  const int status = archive_read_next_header(state.handle, &state.entry);
  if (status == ARCHIVE_EOF && !state.source_error) return std::optional<Entry>();
  // A pax name that the locale cannot show is passed on as it is, with this warning.
  const bool has_raw_name =
      is_tar && status == ARCHIVE_WARN && archive_errno(state.handle) == EILSEQ;
  if (status != ARCHIVE_OK && !has_raw_name) return state.failure();

  auto* header = state.entry;
  const auto name = text_of(header, archive_entry_pathname, archive_entry_pathname_w);
  if (!name) return state.failure();
  // The other methods' decoders take as much memory as the archive asks for.
  if (const std::string_view method = archive_format_name(state.handle);
      !is_tar && !method.ends_with("(uncompressed)") && !method.ends_with("(deflation)"))
    return input_error(concat(*name, " is packed by a method other than deflate"));

  Entry entry{kind_of(header), *name,
              text_of(header, archive_entry_symlink, archive_entry_symlink_w).value_or(""),
              (archive_entry_perm(header) & 0100) != 0};
  if (const auto original = text_of(header, archive_entry_hardlink, archive_entry_hardlink_w)) {
    entry.kind = Entry::Kind::hard_link;
    entry.target = *original;
  }
  return std::optional(std::move(entry));
}

Result<> ArchiveReader::read(const Sink& sink) {
  auto& state = *state_;
  const la_int64_t stated = archive_entry_size(state.entry);
  for (la_int64_t done = 0;;) {
    const void* bytes = nullptr;
    std::size_t count = 0;
    la_int64_t offset = 0;
    const int status = archive_read_data_block(state.handle, &bytes, &count, &offset);
    if (status == ARCHIVE_EOF) return done == stated ? success() : state.failure();
    if (status != ARCHIVE_OK) return state.failure();
    if (count == 0) continue;
    // A sparse file is refused too, since a few bytes of archive could fill the disk with its
    // holes.
    if (offset != done || static_cast<la_int64_t>(count) > stated - done) return state.failure();
    done += static_cast<la_int64_t>(count);
    STOKER_TRY(sink({static_cast<const char*>(bytes), count}));
  }
}

}  // namespace stoker
