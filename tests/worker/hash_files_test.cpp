#include "agent/worker/step/hash_files.hpp"

#include <gmock/gmock.h>

#include "common/crypto/crypto.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"
#include "tests/support/files.hpp"

namespace stoker::worker {
namespace {

class HashFiles : public ::testing::Test {
 protected:
  // Each file holds its own name.
  HashFiles() {
    for (const auto* name : {".hidden", "b.txt", "a/deep/c.txt", "a/z.lock", "a.txt", "{x}.txt"}) {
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

TEST_F(HashFiles, WalksDepthFirstByName) {
  expect_files({"**"}, {".hidden", "a/deep/c.txt", "a/z.lock", "a.txt", "b.txt", "{x}.txt"});
  expect_files({"a.txt", "b.txt", "a.txt"}, {"a.txt", "b.txt"});
  expect_files({"b.txt", "a.t*"}, {"a.txt", "b.txt"});
  expect_files({"[a].txt", "b.txt/**"}, {"a.txt", "b.txt"});
}

TEST_F(HashFiles, TreatsCaseAsTheSystemDoes) {
  sandbox_.write(workspace_ / "C.txt", "C.txt");
  const bool on_windows = platform::system().is_windows();
  expect_files({"[bC].txt"}, on_windows ? Strings{"b.txt", "C.txt"} : Strings{"C.txt", "b.txt"});
  expect_files({"c.*"}, on_windows ? Strings{"C.txt"} : Strings{});
}

TEST_F(HashFiles, KnowsWildcardsButNotBraces) {
  expect_files({"?.txt"}, {"a.txt", "b.txt"});
  expect_files({"[!b-z].t*t"}, {"a.txt"});
  expect_files({"**/*.lock"}, {"a/z.lock"});
  expect_files({"./a/**/c.txt"}, {"a/deep/c.txt"});
  expect_files({"{x}.*"}, {"{x}.txt"});
  expect_files({"{a,b}.txt"}, {});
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
  const auto linked = platform::link_directory(workspace_ / "a", workspace_ / "link");
  if (!linked && platform::system().is_windows()) GTEST_SKIP() << "Wine has no junctions";
  ASSERT_TRUE(platform::link_directory(workspace_, workspace_ / "a/loop"));
  expect_files({"**/z.lock"}, {"a/z.lock"});
  expect_files({"--follow-symbolic-links", "**/z.lock"}, {"a/z.lock", "a/z.lock"});

  ASSERT_TRUE(platform::link_directory(workspace_ / "absent", workspace_ / "dangling"));
  EXPECT_FALSE(hash_files(workspace_, {"dang*"}));
  expect_files({"--follow-symbolic-links", "dang*"}, {});
}

}  // namespace
}  // namespace stoker::worker
