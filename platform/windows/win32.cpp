#include "platform/windows/win32.hpp"

#include <algorithm>

#include "common/text/text.hpp"

namespace stoker::platform {
namespace {

// The standard library's own gives messages in the ANSI code page.
class WindowsErrors final : public std::error_category {
 public:
  [[nodiscard]] const char* name() const noexcept override { return "Windows"; }

  [[nodiscard]] std::string message(int code) const override {
    constexpr DWORD kFlags =
        FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
    const auto whole = narrow(filled_by([&](wchar_t* buffer, DWORD size) {
      return ::FormatMessageW(kFlags, nullptr, static_cast<DWORD>(code), 0, buffer, size, nullptr);
    }));
    auto text = trim(whole);
    if (text.ends_with('.')) text.remove_suffix(1);
    return text.empty() ? concat("Windows error ", code) : std::string(text);
  }
};

}  // namespace

Handle::~Handle() {
  if (value_ != nullptr) ::CloseHandle(value_);
}

Handle Handle::duplicate() const {
  HANDLE copy = nullptr;
  ::DuplicateHandle(::GetCurrentProcess(), value_, ::GetCurrentProcess(), &copy, 0, FALSE,
                    DUPLICATE_SAME_ACCESS);
  return Handle(copy);
}

std::wstring widen(std::string_view text) {
  const auto size = static_cast<int>(text.size());
  std::wstring wide(text.size(), L'\0');
  wide.resize(static_cast<std::size_t>(
      ::MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size)));
  return wide;
}

std::string narrow(std::wstring_view text) {
  std::string bytes(3 * text.size(), '\0');
  bytes.resize(static_cast<std::size_t>(
      ::WideCharToMultiByte(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), bytes.data(),
                            static_cast<int>(bytes.size()), nullptr, nullptr)));
  return bytes;
}

std::wstring long_form(const Path& path) {
  if (path.native().starts_with(LR"(\\?\)")) return path.native();
  auto whole = filled_by([&](wchar_t* buffer, DWORD size) {
    return ::GetFullPathNameW(path.c_str(), size, buffer, nullptr);
  });
  if (whole.empty() || whole.starts_with(LR"(\\.\)")) return whole;
  return whole.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + whole.substr(1) : LR"(\\?\)" + whole;
}

std::error_code windows_error(DWORD code) {
  static const WindowsErrors kCategory;
  return {static_cast<int>(code), kCategory};
}

Error cannot(std::string_view action) {
  const auto cause = last_error();
  return machine_error(concat("cannot ", action, ": ", cause.message()));
}

Path system_folder() {
  return filled_by(::GetSystemDirectoryW);
}

std::string own_variable(const wchar_t* name) {
  return narrow(filled_by(
      [&](wchar_t* buffer, DWORD size) { return ::GetEnvironmentVariableW(name, buffer, size); }));
}

std::error_code write_all(HANDLE handle, std::string_view bytes) {
  while (!bytes.empty()) {
    DWORD count = 0;
    const auto size = static_cast<DWORD>(std::min<std::size_t>(bytes.size(), MAXLONG));
    if (!::WriteFile(handle, bytes.data(), size, &count, nullptr)) return last_error();
    bytes.remove_prefix(count);
  }
  return {};
}

}  // namespace stoker::platform
