#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/result.hpp"

namespace stoker::yaml {

inline constexpr std::size_t kLargestDocument = 5'000'000;
inline constexpr int kDeepestNesting = 100;

// Plain scalars are typed by YAML 1.2's core schema, so `on` and `yes` are strings.
enum class Kind : std::uint8_t { null, boolean, number, string, sequence, mapping };

struct Entry;

struct Node {
  Kind kind = Kind::null;
  Position position;
  std::string text;  // Any scalar, as written.
  std::vector<Node> items;
  std::vector<Entry> entries;

  [[nodiscard]] bool is_scalar() const { return kind != Kind::sequence && kind != Kind::mapping; }
  [[nodiscard]] bool as_boolean() const;
  [[nodiscard]] double as_number() const;
};

struct Entry {
  Node key;  // Always a scalar.
  Node value;
};

// Reads one document from UTF-8 text, with aliases and merge keys resolved. An empty one is null.
// Refuses repeated keys, and whatever is too large or deep, also once its aliases are expanded.
Result<Node> parse(std::string_view text);

}  // namespace stoker::yaml
