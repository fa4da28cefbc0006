#include "agent/fetch/archive.hpp"

#include <gmock/gmock.h>
#include <zlib.h>

#include <charconv>
#include <numeric>

#include "common/text/text.hpp"
#include "platform/files.hpp"
#include "tests/support/files.hpp"

namespace stoker::testing {
namespace {

constexpr std::size_t kTarBlock = 512;

std::string tar_entry(char type, std::string_view name, std::string_view content = {},
                      std::string_view target = {}) {
  std::string header(kTarBlock, '\0');
  const auto put = [&](std::size_t at, std::string_view text) {
    text.copy(&header[at], text.size());
  };
  const auto put_octal = [&](std::size_t at, std::size_t number) {
    *std::to_chars(&header[at], &header[at + 7], number, 8).ptr = '\0';
  };
  put(0, name);
  put_octal(100, 0755);
  put_octal(124, content.size());
  put(148, "        ");
  header[156] = type;
  put(157, target);
  put(257, "ustar");
  put(263, "00");
  put_octal(148, std::accumulate(header.begin(), header.end(), std::size_t{0},
                                 [](std::size_t sum, unsigned char byte) { return sum + byte; }));
  return concat(header, content,
                std::string((kTarBlock - content.size() % kTarBlock) % kTarBlock, '\0'));
}

// The name must have 3 to 90 bytes.
std::string pax_name(std::string_view name) {
  return tar_entry('x', "pax", concat(name.size() + 9, " path=", name, "\n"));
}

class Unpacking : public ::testing::Test {
 protected:
  void pack(std::string tar) const {
    tar.append(20 * kTarBlock, '\0');
    // In memory, since gzopen() reads a name in a code page on Windows.
    constexpr int kGzipWindow = MAX_WBITS + 16;
    z_stream stream{};
    ASSERT_EQ(deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kGzipWindow, MAX_MEM_LEVEL,
                           Z_DEFAULT_STRATEGY),
              Z_OK);
    stream.next_in = reinterpret_cast<Bytef*>(tar.data());
    stream.avail_in = static_cast<uInt>(tar.size());
    std::string packed(deflateBound(&stream, stream.avail_in), '\0');
    stream.next_out = reinterpret_cast<Bytef*>(packed.data());
    stream.avail_out = static_cast<uInt>(packed.size());
    EXPECT_EQ(deflate(&stream, Z_FINISH), Z_STREAM_END);
    box_.write(archive_, packed.substr(0, stream.total_out));
    deflateEnd(&stream);
  }

  // The error's message, or nothing.
  [[nodiscard]] std::string unpack() const {
    EXPECT_TRUE(platform::remove_tree(into_));
    const auto done = fetch::unpack_archive(archive_, into_, fetch::TopFolder::stripped, stop_);
    return done ? "" : done.error().message;
  }

  Sandbox box_;
  Path archive_ = box_.path() / "a.tar.gz";
  Path into_ = box_.path() / "into";
  StopToken stop_;
};

TEST_F(Unpacking, GivesEveryKindOfEntryItsOwnName) {
  const std::string large(2'000'000, 'x');
  pack(concat(tar_entry('g', "global", "13 comment=a\n"), tar_entry('5', "top/empty/"),
              tar_entry('0', "top/é", large), pax_name("top/火/e\u0301"),
              tar_entry('0', "top/short", "pax"), tar_entry('L', "././@LongLink", "top/long"),
              tar_entry('0', "top/lo", "gnu"), tar_entry('1', "top/hard", "", "top/long"),
              tar_entry('2', "top/soft", "", "long"), tar_entry('6', "top/fifo")));
  ASSERT_EQ(unpack(), "");
  EXPECT_TRUE(platform::is_folder(into_ / "empty"));
  EXPECT_EQ(platform::size_of(into_ / "é"), large.size());
  EXPECT_EQ(box_.read("into/火/e\u0301"), "pax");
  for (const auto* name : {"long", "hard", "soft"})
    EXPECT_EQ(box_.read(into_ / name), "gnu") << name;
  EXPECT_FALSE(platform::path_exists(into_ / "fifo"));
}

TEST_F(Unpacking, RefusesNamesThatLeadOut) {
  box_.write("outside", "mine");
  for (const auto& tar : {tar_entry('0', "top/../outside", "theirs"),
                          pax_name("top/../outside") + tar_entry('0', "top/a", "theirs"),
                          tar_entry('1', "top/a", "", "top/../outside")}) {
    pack(tar);
    EXPECT_THAT(unpack(), ::testing::StartsWith("the archive has the unsafe name"));
    EXPECT_EQ(box_.read("outside"), "mine");
    EXPECT_FALSE(platform::path_exists(into_ / "a"));
  }
}

TEST_F(Unpacking, WritesNothingThroughALink) {
  box_.write("outside/file", "mine");
  for (const auto& through : {tar_entry('0', "top/link/file", "theirs"),
                              tar_entry('2', "top/link/new", "", "anywhere")}) {
    pack(tar_entry('2', "top/link", "", "../outside") + through);
    static_cast<void>(unpack());
    EXPECT_EQ(box_.read("outside/file"), "mine");
    EXPECT_EQ(platform::list_directory(box_.path() / "outside")->size(), 1U);
  }
}

TEST_F(Unpacking, NoticesDamageInEitherLayer) {
  const auto whole = tar_entry('0', "top/a", "text");
  for (const auto& tar : {std::string(kTarBlock, 'x'), whole + std::string(kTarBlock, 'x'),
                          tar_entry('x', "pax", "99 path=top/b\n") + whole,
                          tar_entry('L', "long", "top/" + std::string(2'000'000, 'n')) + whole}) {
    pack(tar);
    EXPECT_EQ(unpack(), "the tar archive is damaged");
  }

  pack(whole);
  auto packed = box_.read(archive_);
  box_.write(archive_, packed.substr(0, packed.size() - 1));
  EXPECT_EQ(unpack(), "the gzip data is cut short");
  ++packed[packed.size() - 8];  // The checksum.
  box_.write(archive_, packed);
  EXPECT_EQ(unpack(), "the gzip data is damaged");
}

TEST_F(Unpacking, EndsWhenAskedToStop) {
  pack(tar_entry('0', "top/a", "text"));
  stop_.request_stop();
  EXPECT_EQ(unpack(), "The unpacking was stopped");
  EXPECT_FALSE(platform::path_exists(into_ / "a"));
}

}  // namespace
}  // namespace stoker::testing
