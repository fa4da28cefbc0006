#include "agent/worker/hash_files.hpp"

#include <gmock/gmock.h>

#include "common/crypto.hpp"
#include "platform/files.hpp"
#include "tests/support/files.hpp"

namespace stoker::worker {
namespace {

class HashFiles : public ::testing::Test {
 protected:
  // Each file holds its own name.
  HashFiles() {
    for (const auto* name : {".hidden", "B.txt", "a/deep/c.txt", "a/z.lock", "a.txt", "{x}.txt"}) {
      sandbox_.write(workspace_ / name, name);
    }
    sandbox_.write("outside.txt", "outside");
  }

  void expect_files(const Strings& patterns, const Strings& names) const {
    Sha256 total;
    for (const auto& name : names) {
      Sha256 one;
      one.update(name);
      total.update(one.finish());
    }
    const auto hash = hash_files(workspace_, patterns);
    ASSERT_TRUE(hash) << hash.error().one_line();
    EXPECT_EQ(*hash, names.empty() ? "" : to_hex(total.finish())) << join(patterns, " ");
  }

  testing::Sandbox sandbox_;
  Path workspace_ = sandbox_.path() / "w[1]";
};

TEST_F(HashFiles, WalksDepthFirstInByteOrder) {
  expect_files({"**"}, {".hidden", "B.txt", "a/deep/c.txt", "a/z.lock", "a.txt", "{x}.txt"});
  expect_files({"a.txt", "B.txt", "a.txt"}, {"a.txt", "B.txt"});
  expect_files({"a.txt", "B.*"}, {"B.txt", "a.txt"});
  expect_files({"[a].txt", "B.txt/**"}, {"a.txt", "B.txt"});
}

TEST_F(HashFiles, KnowsWildcardsButNotBraces) {
  expect_files({"?.txt"}, {"B.txt", "a.txt"});
  expect_files({"[!A-Z].t*t"}, {"a.txt"});
  expect_files({"**/*.lock"}, {"a/z.lock"});
  expect_files({"./a/**/c.txt"}, {"a/deep/c.txt"});
  expect_files({"{x}.*"}, {"{x}.txt"});
  expect_files({"{a,B}.txt"}, {});
}

TEST_F(HashFiles, AFolderTakesAllBelowItAndLaterPatternsWin) {
  expect_files({"a"}, {"a/deep/c.txt", "a/z.lock"});
  expect_files({"a*/"}, {"a/deep/c.txt", "a/z.lock"});
  expect_files({"a\n # note\n!a/deep"}, {"a/z.lock"});
  expect_files({"!a/deep", "a"}, {"a/deep/c.txt", "a/z.lock"});
}

TEST_F(HashFiles, StaysInsideTheWorkspace) {
  expect_files({(sandbox_.path() / "*.txt").string()}, {});
  EXPECT_FALSE(hash_files(workspace_, {"../outside.txt"}));
  EXPECT_FALSE(hash_files(workspace_, {"--other", "a"}));
}

TEST_F(HashFiles, FollowsLinksToFoldersOnlyOnRequest) {
  ASSERT_TRUE(platform::link_directory(workspace_ / "a", workspace_ / "link"));
  ASSERT_TRUE(platform::link_directory(workspace_, workspace_ / "a/loop"));
  expect_files({"**/z.lock"}, {"a/z.lock"});
  expect_files({"--follow-symbolic-links", "**/z.lock"}, {"a/z.lock", "a/z.lock"});

  ASSERT_TRUE(platform::link_directory(workspace_ / "absent", workspace_ / "dangling"));
  EXPECT_FALSE(hash_files(workspace_, {"dang*"}));
  expect_files({"--follow-symbolic-links", "dang*"}, {});
}

}  // namespace
}  // namespace stoker::worker
