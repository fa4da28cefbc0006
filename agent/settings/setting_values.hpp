#pragma once

#include "common/result.hpp"
#include "common/text/text.hpp"
#include "common/time.hpp"
#include "platform/path.hpp"

// The kinds of value that several settings share. A relative path starts at `base`.
namespace stoker::daemon {

template <class Number>
Result<> read_number(Number& out, std::string_view text, std::int64_t least, std::int64_t most) {
  const auto number = parse_integer(trim(text));
  if (!number || *number < least || *number > most) {
    return input_error(concat('"', text, "\" is not a whole number from ", least, " to ", most),
                       concat("Write one, such as ", least + 1, "."));
  }
  out = static_cast<Number>(*number);
  return success();
}

Result<> read_duration(Duration& out, std::string_view text);
Result<> read_size(std::uint64_t& out, std::string_view text);
Result<> read_switch(bool& out, std::string_view text);
Result<> refuse_tilde(std::string_view path);
Result<> read_folder(std::string& out, std::string_view text, const Path& base);
Result<> read_hook(std::string& out, std::string_view text, const Path& base);

}  // namespace stoker::daemon
