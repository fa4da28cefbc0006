#include "platform/windows/entries.hpp"

namespace stoker::platform {
namespace {

// Other reparse points, such as a cloud drive's placeholders, are ordinary files and folders.
bool is_link_tag(DWORD attributes, DWORD tag) {
  return (attributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 && IsReparseTagNameSurrogate(tag) != 0;
}

}  // namespace

Handle open_entry(const std::wstring& name, DWORD access, DWORD flags) {
  return Handle(::CreateFileW(name.c_str(), access, kShareAll, nullptr, OPEN_EXISTING,
                              FILE_FLAG_BACKUP_SEMANTICS | flags, nullptr));
}

DWORD read_folder(const std::wstring& folder, std::vector<Entry>& entries) {
  WIN32_FIND_DATAW found{};
  HANDLE search = ::FindFirstFileExW((folder + (folder.ends_with(L'\\') ? L"*" : L"\\*")).c_str(),
                                     FindExInfoBasic, &found, FindExSearchNameMatch, nullptr, 0);
  if (search == INVALID_HANDLE_VALUE) {
    // An empty drive has not even "." in it.
    return ::GetLastError() == ERROR_FILE_NOT_FOUND ? ERROR_SUCCESS : ::GetLastError();
  }
  do {
    const std::wstring name = found.cFileName;
    if (name == L"." || name == L"..") continue;
    entries.push_back(
        {name, found.dwFileAttributes, is_link_tag(found.dwFileAttributes, found.dwReserved0)});
  } while (::FindNextFileW(search, &found));
  const auto code = ::GetLastError();
  ::FindClose(search);
  return code == ERROR_NO_MORE_FILES ? ERROR_SUCCESS : code;
}

DWORD read_entry(const std::wstring& name, Entry& entry) {
  entry.attributes = ::GetFileAttributesW(name.c_str());
  if (entry.attributes == INVALID_FILE_ATTRIBUTES) return ::GetLastError();
  if ((entry.attributes & FILE_ATTRIBUTE_REPARSE_POINT) == 0) return ERROR_SUCCESS;
  WIN32_FIND_DATAW found{};
  HANDLE search = ::FindFirstFileW(name.c_str(), &found);
  if (search == INVALID_HANDLE_VALUE) return ::GetLastError();
  ::FindClose(search);
  entry.is_link = is_link_tag(entry.attributes, found.dwReserved0);
  return ERROR_SUCCESS;
}

DWORD while_held_open(const std::function<DWORD()>& attempt, Denial denial) {
  constexpr DWORD kLongestPause = 1024;  // Milliseconds. All pauses add up to twice this.
  for (DWORD pause = 8;; pause *= 2) {
    const auto code = attempt();
    const bool may_pass = code == ERROR_SHARING_VIOLATION || code == ERROR_LOCK_VIOLATION ||
                          code == ERROR_DIR_NOT_EMPTY ||
                          (code == ERROR_ACCESS_DENIED && denial == Denial::may_pass);
    if (!may_pass || pause > kLongestPause) return code;
    ::Sleep(pause);
  }
}

}  // namespace stoker::platform
