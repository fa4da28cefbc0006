#include "agent/worker/builtin/releases.hpp"

#include <gmock/gmock.h>

#include "common/text/text.hpp"

namespace stoker::worker {
namespace {

std::string release_named(std::string_view action, std::string_view ref) {
  return fetch::format_version(find_release(action, ref).value_or(fetch::Version()));
}

TEST(Releases, AreFoundByTagOrCommit) {
  EXPECT_EQ(release_named("actions/checkout", "v4"), "4.4.0");
  EXPECT_EQ(release_named("actions/checkout", "v6.0.1"), "6.0.1");
  EXPECT_EQ(release_named("actions/checkout", "11BD71901bbe5b1630ceea73d27597364c9af683"), "4.2.2");
  EXPECT_EQ(release_named("actions/setup-python", "a26af69be951a213d495a4c3e4e4022e16d87065"),
            "5.6.0");
  EXPECT_EQ(release_named("conda-incubator/setup-miniconda", "v3"), "3.3.0");
  EXPECT_EQ(release_named("mamba-org/setup-micromamba", "v1"), "1.11.0");
}

TEST(Releases, NoOtherRefIsOne) {
  for (const auto* ref : {"main", "releases/v4", "v99", "v4.99.0", "v4.2", "4", "v6-beta", "v2.0.0",
                          "", "11bd71901bbe", "a26af69be951a213d495a4c3e4e4022e16d87065"})
    EXPECT_EQ(release_named("actions/checkout", ref), "") << ref;
}

TEST(Releases, HaveTheirOwnInputsAndDefaults) {
  EXPECT_FALSE(release_has_input("actions/checkout", {3, 5, 3}, "fetch-tags"));
  EXPECT_TRUE(release_has_input("actions/checkout", {3, 6, 0}, "fetch-tags"));
  EXPECT_TRUE(release_has_input("actions/setup-python", {6, 1, 0}, "pip-install"));
  EXPECT_FALSE(release_has_input("actions/setup-python", {7, 0, 0}, "pip-install"));
  EXPECT_EQ(older_default("actions/setup-python", {3, 1, 4}, "python-version"), "'3.x'");
  EXPECT_EQ(older_default("actions/setup-python", {4, 0, 0}, "python-version"), std::nullopt);
}

}  // namespace
}  // namespace stoker::worker
