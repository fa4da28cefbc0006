#include <gtest/gtest.h>

#include "common/tar.hpp"

namespace stoker {
namespace {

TEST(TarReader, SaysThatAHeaderOfGarbageIsDamaged) {
  TarReader reader([](const TarReader::Entry&) { return success(); },
                   [](std::string_view) { return success(); });
  const auto fed = reader.feed(std::string(512, 'x'));
  ASSERT_FALSE(fed);
  EXPECT_EQ(fed.error().message, "the tar archive is damaged");
}

}  // namespace
}  // namespace stoker
