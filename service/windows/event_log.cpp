#include "service/windows/event_log.hpp"

#include "platform/windows/win32.hpp"

namespace stoker::service {
namespace {

using platform::widen;

// Event Viewer shows only text that some program has a template for. This one's templates, numbered
// 1 to 1000, are the text and nothing else.
constexpr std::wstring_view kTemplates = LR"(%SystemRoot%\System32\EventCreate.exe)";
constexpr DWORD kEventId = 100;

std::wstring key_for(std::string_view name) {
  return widen(concat(R"(SYSTEM\CurrentControlSet\Services\EventLog\Application\)", name));
}

}  // namespace

Result<> add_event_source(std::string_view name) {
  const auto code = ::RegSetKeyValueW(HKEY_LOCAL_MACHINE, key_for(name).c_str(),
                                      L"EventMessageFile", REG_EXPAND_SZ, kTemplates.data(),
                                      (kTemplates.size() + 1) * sizeof(wchar_t));
  if (code == ERROR_SUCCESS) return success();
  return machine_error(concat("cannot register with the event log: ",
                              platform::windows_error(static_cast<DWORD>(code)).message()));
}

void remove_event_source(std::string_view name) {
  ::RegDeleteKeyW(HKEY_LOCAL_MACHINE, key_for(name).c_str());
}

void write_event(std::string_view source, log::Level level, std::string_view message) {
  constexpr std::size_t kLongestEvent = 31'000;
  HANDLE events = ::RegisterEventSourceW(nullptr, widen(source).c_str());
  if (events == nullptr) return;
  WORD type = EVENTLOG_INFORMATION_TYPE;
  if (level == log::Level::warning) type = EVENTLOG_WARNING_TYPE;
  if (level == log::Level::error) type = EVENTLOG_ERROR_TYPE;
  const auto text = widen(message.substr(0, kLongestEvent));
  const wchar_t* strings = text.c_str();
  ::ReportEventW(events, type, 0, kEventId, nullptr, 1, 0, &strings, nullptr);
  ::DeregisterEventSource(events);
}

}  // namespace stoker::service
