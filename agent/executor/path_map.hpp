#pragma once

#include <string>
#include <vector>

#include "platform/path.hpp"

namespace stoker::executor {

// What a program calls this machine's folders. An empty one changes nothing.
class PathMap {
 public:
  void add(const Path& outside, std::string inside);

  // Both take any text, and change it only if it is a mapped folder or starts with one.
  [[nodiscard]] std::string inside(std::string_view text) const;
  [[nodiscard]] std::string outside(std::string_view text) const;

 private:
  struct Entry {
    std::string outside;
    std::string inside;
  };
  using Side = std::string Entry::*;

  [[nodiscard]] std::string translate(std::string_view text, Side from, Side to) const;

  std::vector<Entry> entries_;
};

}  // namespace stoker::executor
