#include "platform/console.hpp"

#include "common/async/task.hpp"
#include "common/text/text.hpp"
#include "platform/windows/command_line.hpp"
#include "platform/windows/handle_watch.hpp"

#include <array>
#include <clocale>
#include <thread>

namespace stoker::platform {
namespace {

bool is_console(HANDLE stream) {
  DWORD mode = 0;
  return ::GetConsoleMode(stream, &mode) != 0;
}

// A console is written to in UTF-16, so that its code page, which is the user's, can stay.
std::error_code write_to(DWORD which, std::string_view text) {
  HANDLE stream = ::GetStdHandle(which);
  if (!is_console(stream)) return write_all(stream, text);
  const auto wide = widen(text);
  for (std::wstring_view rest = wide; !rest.empty();) {
    DWORD count = 0;
    if (!::WriteConsoleW(stream, rest.data(), static_cast<DWORD>(rest.size()), &count, nullptr))
      return last_error();
    rest.remove_prefix(count);
  }
  return {};
}

}  // namespace

void prepare_console() {
  // A dialog box about a crash or a missing DLL would hold a job up for good. Children inherit
  // this.
  ::SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
  // Makes Path's narrow strings UTF-8 under MSVC. For MinGW, see mingw_paths.cpp.
  static_cast<void>(std::setlocale(LC_CTYPE, ".UTF8"));
  for (const DWORD which : {STD_OUTPUT_HANDLE, STD_ERROR_HANDLE}) {
    if (DWORD mode = 0; ::GetConsoleMode(::GetStdHandle(which), &mode))
      ::SetConsoleMode(::GetStdHandle(which), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  }
}

Strings program_arguments(int /*argc*/, char** /*argv*/) {
  const auto words = words_of(narrow(::GetCommandLineW()));
  return {words.begin() + (words.empty() ? 0 : 1), words.end()};
}

Result<> write_output(std::string_view text) {
  const auto error = write_to(STD_OUTPUT_HANDLE, text);
  if (error) return machine_error(concat("cannot write to standard output: ", error.message()));
  return success();
}

void write_error(std::string_view text) {
  static_cast<void>(
      write_to(STD_ERROR_HANDLE, text));  // There is nowhere left to report a failure.
}

Result<std::string> read_input_line() {
  std::string line;
  std::array<char, 16384> buffer{};
  while (!line.ends_with('\n')) {
    DWORD count = 0;
    if (!::ReadFile(::GetStdHandle(STD_INPUT_HANDLE), buffer.data(), buffer.size(), &count,
                    nullptr) ||
        count == 0) {
      return machine_error("standard input ended before a whole line");
    }
    line.append(buffer.data(), count);
  }
  return line;
}

// An old console would show escape sequences as they are.
bool output_is_terminal() {
  DWORD mode = 0;
  return ::GetConsoleMode(::GetStdHandle(STD_OUTPUT_HANDLE), &mode) != 0 &&
         (mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

bool input_is_terminal() {
  return is_console(::GetStdHandle(STD_INPUT_HANDLE));
}

Result<std::string> ask(std::string_view prompt, Echo echo) {
  HANDLE input = ::GetStdHandle(STD_INPUT_HANDLE);
  DWORD mode = 0;
  ::GetConsoleMode(input, &mode);
  if (echo == Echo::off) ::SetConsoleMode(input, mode & ~DWORD{ENABLE_ECHO_INPUT});
  write_error(prompt);
  std::array<wchar_t, 4096> buffer{};
  DWORD count = 0;
  ::ReadConsoleW(input, buffer.data(), buffer.size(), &count, nullptr);
  ::SetConsoleMode(input, mode);
  if (echo == Echo::off) write_error("\n");
  if (count == 0) return machine_error("standard input ended before a whole line");
  const auto line = narrow({buffer.data(), count});
  return line.substr(0, line.find_first_of("\r\n"));
}

struct InputWatch::State {
  HandleWatch closed;
};

// The pipe is not overlapped, so only a thread can wait on it. That thread ends with the process.
InputWatch::InputWatch(EventLoop& loop, std::function<void()> on_closed) {
  Handle closed(::CreateEventW(nullptr, TRUE, FALSE, nullptr));
  std::thread([event = closed.duplicate(), input = ::GetStdHandle(STD_INPUT_HANDLE)] {
    char byte = 0;
    DWORD count = 0;
    ::ReadFile(input, &byte, 1, &count, nullptr);
    ::SetEvent(event.get());
  }).detach();
  state_ = std::make_shared<State>(
      State{{loop.context(), std::move(closed), HandleWatch::Times::once, std::move(on_closed)}});
}

InputWatch::~InputWatch() = default;

}  // namespace stoker::platform
