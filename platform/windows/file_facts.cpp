#include "platform/file_facts.hpp"

#include "platform/files.hpp"
#include "platform/owner.hpp"
#include "platform/windows/entries.hpp"

namespace stoker::platform {
namespace {

// Windows counts steps of 100 ns since 1601.
constexpr std::int64_t kStepsBefore1970 = 116'444'736'000'000'000;
constexpr std::int64_t kNanosecondsInStep = 100;

std::uint64_t joined(DWORD high, DWORD low) {
  return std::uint64_t{high} << 32 | low;
}

}  // namespace

std::optional<FileFacts> facts_of(const Path& path) {
  WIN32_FILE_ATTRIBUTE_DATA data{};
  if (!::GetFileAttributesExW(long_form(path).c_str(), GetFileExInfoStandard, &data))
    return std::nullopt;
  const auto has = [&](DWORD attribute) { return (data.dwFileAttributes & attribute) != 0; };
  auto kind = has(FILE_ATTRIBUTE_DIRECTORY) ? FileFacts::Kind::folder : FileFacts::Kind::file;
  if (has(FILE_ATTRIBUTE_REPARSE_POINT) && is_link(path)) kind = FileFacts::Kind::link;
  const auto steps = static_cast<std::int64_t>(
      joined(data.ftLastWriteTime.dwHighDateTime, data.ftLastWriteTime.dwLowDateTime));
  return FileFacts{kind, joined(data.nFileSizeHigh, data.nFileSizeLow),
                   std::max<std::int64_t>(steps - kStepsBefore1970, 0) * kNanosecondsInStep,
                   static_cast<std::uint32_t>(data.dwFileAttributes & FILE_ATTRIBUTE_READONLY)};
}

Result<> apply_facts(const Path& path, const FileFacts& facts) {
  const auto entry = open_entry(long_form(path), FILE_WRITE_ATTRIBUTES);
  FILE_BASIC_INFO wanted{};  // What stays zero is left as it is.
  wanted.LastWriteTime.QuadPart = facts.modified / kNanosecondsInStep + kStepsBefore1970;
  wanted.FileAttributes = facts.permissions != 0 ? facts.permissions : FILE_ATTRIBUTE_NORMAL;
  if (entry && ::SetFileInformationByHandle(entry.get(), FileBasicInfo, &wanted, sizeof(wanted)))
    return success();
  return file_error("set the time and mode of", path, last_error());
}

Result<Path> target_of(const Path& link) {
  return resolve(link);
}

// Each account has its own folder for temporary files.
bool is_own_temporary_folder(const Path& path) {
  return !is_link(path) && is_folder(path);
}

}  // namespace stoker::platform
