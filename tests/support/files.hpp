#pragma once

#include <string>
#include <string_view>

#include "platform/path.hpp"

namespace stoker::testing {

// A folder that goes with the object.
class Sandbox {
 public:
  Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  [[nodiscard]] const Path& path() const { return path_; }
  // Both take a path inside it. Missing folders are made, and a missing file fails the test.
  void write(const Path& name, std::string_view bytes) const;
  [[nodiscard]] std::string read(const Path& name) const;

 private:
  Path path_;
};

// A path inside tests/.
Path test_source(std::string_view name);

// For raw strings: drops the first line ending and the indentation of the line after it.
std::string unindent(std::string_view text);

}  // namespace stoker::testing
