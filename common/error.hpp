#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace stoker {

// Who has to act. It decides the exit code.
enum class Fault : std::uint8_t { input, machine, server, stoker };

// Both count from 1, columns in characters. Line 0 means unknown.
struct Position {
  int line = 0;
  int column = 0;
};

Position position_at(std::string_view text, std::size_t offset);

struct Error {
  Fault fault = Fault::stoker;
  std::string message;  // What failed and why.
  std::string advice;   // What to do next.
  std::string file;
  Position position;
  std::string quoted_line;

  [[nodiscard]] Error during(std::string_view activity) const;
  [[nodiscard]] Error advising(std::string next_step) const;
  [[nodiscard]] Error at(Position where) const;
  // Names the file, unless an inner reader already has, and quotes the faulty line of `source`.
  [[nodiscard]] Error in_file(std::string_view name, std::string_view source = {}) const;

  // For a log: "file:3:7: message. advice".
  [[nodiscard]] std::string one_line() const;
  // For a terminal: several lines, with a caret under the fault.
  [[nodiscard]] std::string report() const;
};

Error input_error(std::string message, std::string advice = {});
Error machine_error(std::string message, std::string advice = {});
Error server_error(std::string message, std::string advice = {});
Error internal_error(std::string message);

}  // namespace stoker
