#pragma once

#include <span>

#include "agent/diagnosis/rules.hpp"

namespace stoker::diagnosis {

// A Rule, as a table holds it. Its pattern is tried on the line with and without each prefix of a
// wrapper, and with and without indentation.
struct OwnRule {
  const char* name;
  Weight weight;
  Rule::Pick pick;
  const char* literals;
  const char* pattern;
  std::uint8_t reach = 0;
};

// In the order in which they are tried.
std::span<const OwnRule> opening_rules();  // The runner's words, and lines that are never a cause.
std::span<const OwnRule> test_rules();     // Test runners and crashes.
std::span<const OwnRule> build_rules();    // Build systems, compilers and linters.
std::span<const OwnRule> package_rules();  // Installers, and tools that fetch or deploy.
std::span<const OwnRule> shape_rules();    // What errors look like in any tool.

}  // namespace stoker::diagnosis
