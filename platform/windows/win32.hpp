#pragma once

// Asio must see Winsock's header before the rest.
#include <winsock2.h>

#include <windows.h>

#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "common/result.hpp"
#include "platform/path.hpp"

namespace stoker::platform {

// Null stands for both of Windows' invalid values.
class Handle {
 public:
  explicit Handle(HANDLE value = nullptr)
      : value_(value == INVALID_HANDLE_VALUE ? nullptr : value) {}
  Handle(Handle&& other) noexcept : value_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(value_, other.value_);
    return *this;
  }
  ~Handle();

  [[nodiscard]] HANDLE get() const { return value_; }
  HANDLE release() { return std::exchange(value_, nullptr); }
  [[nodiscard]] Handle duplicate() const;
  explicit operator bool() const { return value_ != nullptr; }

 private:
  HANDLE value_;
};

struct LocalDeleter {
  void operator()(void* memory) const { ::LocalFree(memory); }
};
// What Windows has allocated for the caller.
template <class T>
using LocalMemory = std::unique_ptr<T, LocalDeleter>;

// What is malformed becomes U+FFFD.
std::wstring widen(std::string_view text);
std::string narrow(std::wstring_view text);

// The form that file functions take at any length.
std::wstring long_form(const Path& path);

// Its message is UTF-8, in the user's language.
std::error_code windows_error(DWORD code);
inline std::error_code last_error() {
  return windows_error(::GetLastError());
}
// "cannot ACTION: the last error".
Error cannot(std::string_view action);

// For the functions that fill a buffer, and give the length if it fitted, or else the size needed.
template <class Fill>
std::wstring filled_by(const Fill& fill) {
  std::wstring text(MAX_PATH, L'\0');
  while (true) {
    const std::size_t length = fill(text.data(), static_cast<DWORD>(text.size()));
    const bool fitted = length < text.size();
    text.resize(fitted ? length : 2 * length);
    if (fitted) return text;
  }
}

// Usually C:\Windows\System32.
Path system_folder();
// One of this process's variables.
std::string own_variable(const wchar_t* name);

// For a handle that is not overlapped.
std::error_code write_all(HANDLE handle, std::string_view bytes);

}  // namespace stoker::platform
