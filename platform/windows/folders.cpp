// Not std::filesystem: MinGW's knows no links, and stops at 260 characters.
#include "platform/files.hpp"
#include "platform/windows/entries.hpp"
#include "platform/windows/security.hpp"

#include <winioctl.h>

#include <algorithm>
#include <array>
#include <optional>

#include "common/text/text.hpp"

namespace stoker::platform {
namespace {

// Of what the path leads to.
std::optional<BY_HANDLE_FILE_INFORMATION> information_of(const Path& path) {
  const auto entry = open_entry(long_form(path), FILE_READ_ATTRIBUTES);
  BY_HANDLE_FILE_INFORMATION facts{};
  if (entry) {
    ::GetFileInformationByHandle(entry.get(), &facts);
  } else if (::GetLastError() !=
             ERROR_CANT_ACCESS_FILE) {  // A Store app's alias, such as pwsh.exe.
    return std::nullopt;
  }
  return facts;
}

Result<> create(const Path& path, SECURITY_ATTRIBUTES* security) {
  if (path.empty() || is_folder(path)) return success();
  if (path.has_relative_path()) STOKER_TRY(make_directory(path.parent_path()));
  if (::CreateDirectoryW(long_form(path).c_str(), security)) return success();
  const auto cause = last_error();
  return is_folder(path) ? success() : file_error("create the folder", path, cause);
}

Path short_form(const std::wstring& name) {
  constexpr std::wstring_view kShare = LR"(\\?\UNC\)";
  constexpr std::wstring_view kDrive = LR"(\\?\)";
  if (name.starts_with(kShare)) return LR"(\\)" + name.substr(kShare.size());
  return name.starts_with(kDrive) ? name.substr(kDrive.size()) : name;
}

// A junction's reparse data: a head, then the target for the system and again for people.
std::string junction_to(const Path& target) {
  const auto shown = short_form(long_form(target)).native();
  const auto real = LR"(\??\)" + shown;
  const auto names = real + L'\0' + shown + L'\0';
  const auto bytes = [](std::size_t characters) { return static_cast<WORD>(2 * characters); };
  const struct {
    DWORD tag;
    std::array<WORD, 6> sizes;
  } head{IO_REPARSE_TAG_MOUNT_POINT,
         {bytes(4 + names.size()), 0, 0, bytes(real.size()), bytes(real.size() + 1),
          bytes(shown.size())}};
  return std::string(reinterpret_cast<const char*>(&head), sizeof(head))
      .append(reinterpret_cast<const char*>(names.data()), bytes(names.size()));
}

}  // namespace

// NTFS journals its folders, and rename() writes through.
Result<> sync_directory(const Path& /*path*/) {
  return success();
}

Result<> make_directory(const Path& path) {
  return create(path, nullptr);
}

Result<> make_private_directory(const Path& path) {
  return create(path, owner_only());
}

Result<> copy_file(const Path& from, const Path& to) {
  STOKER_TRY(make_directory(to.parent_path()));
  if (is_link(from) && is_folder(from)) return link_directory(resolve(from), to);
  if (!is_folder(to)) static_cast<void>(remove_tree(to));  // If it stays, the copy says why.
  if (::CopyFileW(long_form(from).c_str(), long_form(to).c_str(), FALSE)) return success();
  const auto cause = last_error();
  return file_error(concat("copy ", from.string(), " to"), to, cause);
}

Result<> rename(const Path& from, const Path& to) {
  const auto attempt = [&]() -> DWORD {
    constexpr DWORD kFlags = MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH;
    if (::MoveFileExW(long_form(from).c_str(), long_form(to).c_str(), kFlags)) return ERROR_SUCCESS;
    const auto code = ::GetLastError();
    return is_folder(to) ? ERROR_ALREADY_EXISTS : code;
  };
  const auto code = while_held_open(attempt, Denial::may_pass);
  return code == ERROR_SUCCESS ? success() : file_error("replace", to, windows_error(code));
}

Result<> make_executable(const Path& /*path*/) {
  return success();
}

// A junction, because a symbolic link takes a privilege.
Result<> link_directory(const Path& target, const Path& link) {
  const auto name = long_form(link);
  if (!::CreateDirectoryW(name.c_str(), nullptr))
    return file_error("create the link", link, last_error());
  auto folder = open_entry(name, GENERIC_WRITE, FILE_FLAG_OPEN_REPARSE_POINT);
  auto data = junction_to(target);
  DWORD unused = 0;
  if (folder && ::DeviceIoControl(folder.get(), FSCTL_SET_REPARSE_POINT, data.data(),
                                  static_cast<DWORD>(data.size()), nullptr, 0, &unused, nullptr)) {
    return success();
  }
  const auto cause = last_error();
  folder = Handle();
  ::RemoveDirectoryW(name.c_str());
  return file_error("create the link", link, cause);
}

// NTFS gives names in upper-case order, which hashFiles must keep to match the official runner.
Result<std::vector<Path>> list_directory(const Path& path) {
  std::vector<Entry> entries;
  if (const auto code = read_folder(long_form(path), entries); code != ERROR_SUCCESS)
    return file_error("list", path, windows_error(code));
  std::ranges::sort(entries, [](const Entry& a, const Entry& b) {
    return ::CompareStringOrdinal(a.name.c_str(), -1, b.name.c_str(), -1, TRUE) == CSTR_LESS_THAN;
  });
  std::vector<Path> paths;
  paths.reserve(entries.size());
  for (const auto& entry : entries) paths.push_back(path / entry.name);
  return paths;
}

bool path_exists(const Path& path) {
  return information_of(path).has_value();
}

bool is_file(const Path& path) {
  const auto facts = information_of(path);
  return facts && (facts->dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) == 0;
}

bool is_folder(const Path& path) {
  const auto facts = information_of(path);
  return facts && (facts->dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
}

std::uint64_t size_of(const Path& path) {
  const auto facts = information_of(path);
  return facts ? std::uint64_t{facts->nFileSizeHigh} << 32 | facts->nFileSizeLow : 0;
}

bool is_link(const Path& path) {
  Entry entry;
  return read_entry(long_form(path), entry) == ERROR_SUCCESS && entry.is_link;
}

Path resolve(const Path& path) {
  auto whole = short_form(long_form(path.empty() ? "." : path));
  if (!whole.has_filename() && whole.has_relative_path()) whole = whole.parent_path();
  if (const auto entry = open_entry(long_form(whole), 0)) {
    const auto real = short_form(filled_by([&](wchar_t* buffer, DWORD size) {
      return ::GetFinalPathNameByHandleW(entry.get(), buffer, size, 0);
    }));
    // A mapped drive keeps its letter: cmd.exe cannot stand in a share.
    return real.is_absolute() && !real.native().starts_with(LR"(\\)") ? real : whole;
  }
  return whole.has_relative_path() ? resolve(whole.parent_path()) / whole.filename() : whole;
}

}  // namespace stoker::platform
