#include "tests/support/files.hpp"

#include <gtest/gtest.h>

#include <stdexcept>

#include "common/text/text.hpp"
#include "platform/files.hpp"

namespace stoker::testing {

// With a space and an accent in its name, so that every test tries both.
Sandbox::Sandbox() {
  const auto made = platform::make_temporary_directory("stoker tést-");
  if (!made) throw std::runtime_error(made.error().one_line());
  path_ = *made;
}

Sandbox::~Sandbox() {
  EXPECT_TRUE(platform::remove_tree(path_));
}

void Sandbox::write(const Path& name, std::string_view bytes) const {
  ASSERT_TRUE(platform::make_directory((path_ / name).parent_path()));
  ASSERT_TRUE(platform::write_file(path_ / name, bytes));
}

std::string Sandbox::read(const Path& name) const {
  const auto bytes = platform::read_file(path_ / name, std::size_t{1} << 30);
  EXPECT_TRUE(bytes) << bytes.error().one_line();
  return bytes ? *bytes : "";
}

Path test_source(std::string_view name) {
  return platform::resolve(STOKER_TESTS_SOURCE) / name;  // A cross-built one names no drive.
}

std::string unindent(std::string_view text) {
  if (!text.starts_with('\n')) return std::string(text);
  const auto margin = text.substr(0, text.find_first_not_of(' ', 1));
  return replace_all(trim_end(text), margin, "\n").substr(1) + "\n";
}

}  // namespace stoker::testing
