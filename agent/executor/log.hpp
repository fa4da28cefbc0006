#pragma once

#include <string_view>

#include "agent/journal/line_splitter.hpp"

namespace stoker::executor {

// Where an executor tells the user what it does. Nothing that goes in is taken for a command.
class Log {
 public:
  virtual ~Log() = default;

  virtual void info(std::string_view text) = 0;
  virtual void debug(std::string_view text) = 0;
  virtual void warning(std::string_view message) = 0;
  virtual void error(std::string_view message) = 0;
  virtual void begin_group(std::string_view title) = 0;
  virtual void end_group() = 0;
  // A line of a program. `hidden` is for the pieces of one long line to share. Start it at 0.
  virtual void output(const journal::Line& line, std::size_t& hidden) = 0;
  // From now on, anywhere in the job.
  virtual void mask(std::string_view secret) = 0;
};

}  // namespace stoker::executor
