#include "platform/windows/command_line.hpp"

#include "platform/windows/win32.hpp"

#include <shellapi.h>

#include <algorithm>

namespace stoker::platform {
namespace {

// MSYS also gives a meaning to ' * ? [ { and ~ outside quotes, so only the plainest words go bare.
bool is_plain(std::string_view word, std::string_view punctuation) {
  return !word.empty() && std::ranges::all_of(word, [&](char c) {
    return is_letter(c) || is_digit(c) || contains(punctuation, {&c, 1});
  });
}

// Backslashes are doubled where a quotation mark follows them.
std::string in_quotes(std::string_view word, std::string_view escaped_quote) {
  std::string text = "\"";
  std::size_t slashes = 0;
  for (const char c : word) {
    if (c == '"') {
      text.append(slashes, '\\').append(escaped_quote);
    } else {
      text += c;
    }
    slashes = c == '\\' ? slashes + 1 : 0;
  }
  return text.append(slashes, '\\').append("\"");
}

}  // namespace

std::string command_line_of(std::string_view program, const Strings& arguments) {
  auto line = concat('"', program, '"');
  for (const auto& word : arguments)
    line += concat(" ", is_plain(word, R"(-_./\:=+,@%)") ? word : in_quotes(word, R"(\")"));
  return line;
}

Strings words_of(std::string_view command_line) {
  int count = 0;
  const LocalMemory<wchar_t*> words(::CommandLineToArgvW(widen(command_line).c_str(), &count));
  Strings narrowed;
  for (int i = 0; i < count; ++i) narrowed.push_back(narrow(words.get()[i]));
  return narrowed;
}

// Quotes do not keep cmd.exe from expanding %NAME%. An empty expansion after each percent sign
// does.
std::string batch_arguments_for(std::string_view file, const Strings& arguments) {
  const auto safe = [](std::string_view word) {
    if (is_plain(word, R"(-_./\:+@)")) return std::string(word);
    const auto one_line = replace_all(replace_all(word, "\r", " "), "\n", " ");
    return replace_all(in_quotes(one_line, R"("")"), "%", "%%cd:~,%");
  };
  auto line = concat(R"(/D /E:ON /V:OFF /S /C ")", safe(file));
  for (const auto& word : arguments) line += concat(" ", safe(word));
  return line + '"';
}

}  // namespace stoker::platform
