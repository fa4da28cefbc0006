#pragma once

#include <functional>
#include <vector>

#include "platform/windows/win32.hpp"

// What the functions of files.hpp share. Names are in their long form.
namespace stoker::platform {

// So that our own reading never keeps another program from writing, renaming or deleting.
inline constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

// A file or a folder. With FILE_FLAG_OPEN_REPARSE_POINT, a link and not what it leads to.
Handle open_entry(const std::wstring& name, DWORD access, DWORD flags = 0);

struct Entry {
  std::wstring name;  // Its last part only.
  DWORD attributes = 0;
  bool is_link = false;
};
// Both give Windows' error code.
DWORD read_folder(const std::wstring& folder, std::vector<Entry>& entries);
DWORD read_entry(const std::wstring& name, Entry& entry);

// Deleting or replacing what is open is often refused as a lack of rights.
enum class Denial : std::uint8_t { is_final, may_pass };

// A virus scanner, an indexer or a process that is just ending holds a file for a moment. Nothing
// announces that it has let go, so `attempt` is repeated, for two seconds at most.
DWORD while_held_open(const std::function<DWORD()>& attempt, Denial denial);

}  // namespace stoker::platform
