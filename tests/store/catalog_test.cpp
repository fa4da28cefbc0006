#include "agent/store/catalog.hpp"

#include <gmock/gmock.h>

#include "platform/files.hpp"
#include "tests/support/files.hpp"
#include "tests/support/results.hpp"

namespace stoker::store {
namespace {

using namespace std::chrono_literals;

class Retention : public ::testing::Test {
 protected:
  // Gives the error, if there is one.
  std::string add(Entry entry, std::size_t size, const Strings& live_runs = {}) {
    now_ += 1s;
    auto upload = catalog_.reserve(std::move(entry))->value();
    upload.size = size;
    box_.write("draft", std::string(size, 'x'));
    LiveRuns live(box_.path(), LiveRuns::Process::daemon, [&] { return live_runs; });
    const auto published = catalog_.publish(upload, box_.path() / "draft", live);
    return published ? "" : published.error().one_line();
  }

  bool has_cache(const char* key) {
    now_ += 1s;
    return catalog_.use_cache({.cache_refs = {"main"}}, {key}, "")->has_value();
  }

  std::string artifact_names() {
    Strings names;
    for (const auto& entry : catalog_.artifacts().value()) names.push_back(entry.name);
    return join(names, " ");
  }

  std::size_t folders() { return platform::list_directory(box_.path() / "entries")->size(); }

  static Entry cache(const char* key) {
    return {.kind = Kind::cache, .scope = "main", .name = key};
  }

  testing::Sandbox box_;
  WallClock::time_point now_ = parse_timestamp("2026-01-01T00:00:00.0000000Z").value();
  Catalog catalog_ =
      Catalog::open(box_.path(), {{72h, 100}, {24h, 100}}, [this] { return now_; }).value();
};

TEST_F(Retention, AnArtifactGoesWhenItAskedToOrAtTheLimit) {
  add({.name = "brief", .expires_at = "2026-01-02T00:00:00.0000000Z"}, 1);
  add({.name = "greedy", .expires_at = "2027-01-01T00:00:00.0000000Z"}, 1);
  add({.name = "usual"}, 1);
  now_ += 48h;
  EXPECT_EQ(artifact_names(), "greedy usual");
  now_ += 25h;
  EXPECT_EQ(artifact_names(), "");
  EXPECT_TRUE(catalog_.sweep());
  EXPECT_EQ(folders(), 0U);
}

TEST_F(Retention, ACacheStaysWhileItIsUsed) {
  add(cache("used"), 1);
  add(cache("idle"), 1);
  now_ += 20h;
  EXPECT_TRUE(has_cache("used"));
  now_ += 20h;
  EXPECT_TRUE(has_cache("used"));
  EXPECT_FALSE(has_cache("idle"));
}

TEST_F(Retention, TheCacheThatWasUsedLongestAgoMakesRoom) {
  add(cache("a"), 40);
  add(cache("b"), 40);
  add({.name = "apart"}, 90);
  EXPECT_TRUE(has_cache("a"));
  add(cache("c"), 40);
  EXPECT_TRUE(has_cache("a") && has_cache("c"));
  EXPECT_FALSE(has_cache("b"));
  EXPECT_EQ(folders(), 3U);
}

TEST_F(Retention, ArtifactsOfRunsUnderWayNeverMakeRoom) {
  add({.scope = "live", .name = "a"}, 40);
  add({.scope = "over", .name = "b"}, 40);
  EXPECT_THAT(add({.scope = "live", .name = "c"}, 70, {"live"}),
              ::testing::HasSubstr("raise the setting artifacts_size"));
  EXPECT_EQ(artifact_names(), "a b");
  EXPECT_EQ(add({.scope = "live", .name = "c"}, 60, {"live"}), "");
  EXPECT_EQ(artifact_names(), "a c");
}

TEST_F(Retention, TheUploadOfAProcessThatWasKilledGoesAndBlocksNothing) {
  EXPECT_TRUE(catalog_.reserve({.name = "a", .owner = "dead"})->has_value());
  EXPECT_EQ(add({.name = "a"}, 1), "");
  now_ += 25h;
  EXPECT_TRUE(catalog_.sweep());
  EXPECT_EQ(folders(), 1U);
}

TEST_F(Retention, ACacheWhoseFileIsGoneCanBeSavedAgain) {
  add(cache("a"), 1);
  EXPECT_TRUE(platform::remove_tree(box_.path() / "entries"));
  EXPECT_FALSE(has_cache("a"));
  EXPECT_EQ(add(cache("a"), 1), "");
}

}  // namespace
}  // namespace stoker::store
