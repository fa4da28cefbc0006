#include <gmock/gmock.h>

#include "common/http/backoff.hpp"
#include "common/http/proxy.hpp"
#include "common/text/text.hpp"

namespace stoker::http {
namespace {

using namespace std::chrono_literals;

TEST(Url, KeepsItsTargetAndReadsOddAuthorities) {
  const auto url = *Url::parse("HTTPS://me:p@ss%3A@[::1]:8443/a b?sig=%2B[x]#part");
  EXPECT_EQ(concat(url.credentials, " ", url.host, " ", url.origin(), " ", url.target),
            "me:p@ss: ::1 https://[::1]:8443 /a%20b?sig=%2B[x]");
  EXPECT_EQ(Url::parse("https://Example.com:443?q")->origin(), "https://example.com");
  EXPECT_EQ(Url::parse("http://a/%7e/../{b}|é%?c=+%2b%zz&d=\r\n/?")->target,
            "/%7e/../{b}|%C3%A9%?c=+%2b%zz&d=%0D%0A/?");
  EXPECT_EQ(Url::parse("http://me:100%+[x]@a")->credentials, "me:100%+[x]");
  EXPECT_EQ(Url::parse("http://token@a:")->credentials, "token:");
  EXPECT_EQ(Url::parse("http://10.0.0.1.example.com:81")->origin(),
            "http://10.0.0.1.example.com:81");
  for (const auto* bad :
       {"example.com", "ftp://a", "http://", "http://a:0", "http://a:b", "http://a\r\nb/",
        "http:/a", "http://a:65616", "http://a%0d/", "http://a;b/", "http://[v1.a]/", "http://[::1",
        "http://a:80x/", "http://[::1]x"})
    EXPECT_FALSE(Url::parse(bad)) << bad;
}

TEST(Url, FollowsEveryFormOfLocation) {
  const auto from = *Url::parse("https://a/b/c?d");
  for (const auto& [location, wanted] : {std::pair{"e", "https://a/b/e"},
                                         {"/e?u=http://f", "https://a/e?u=http://f"},
                                         {"//e/f", "https://e/f"},
                                         {"../e?f=[%2f]#g", "https://a/b/../e?f=[%2f]"},
                                         {"e%7e f", "https://a/b/e%7e%20f"},
                                         {"?e", "https://a/b/c?e"},
                                         {"http://e:1", "http://e:1/"}}) {
    const auto to = *from.follow(location);
    EXPECT_EQ(to.origin() + to.target, wanted);
  }
}

TEST(Url, EncodesAndDecodesWithoutTouchingPlus) {
  EXPECT_EQ(percent_encode("a+b /é~"), "a%2Bb%20%2F%C3%A9~");
  const auto target = Target::parse("//a%2Fb/c?d=e+f%3D&g=100%");
  EXPECT_THAT(target.segments, ::testing::ElementsAre("a/b", "c"));
  EXPECT_EQ(target.query.get("d"), "e+f=");
  EXPECT_EQ(target.query.get("g"), "100%");
}

TEST(Proxy, IsPassedOverForListedNamesAddressesAndRanges) {
  const NetworkSettings settings{
      "proxy:3128", "",
      ".corp.example, build:8443,10.0.0.0/9 192.168.1.5,fd00::/8,[2001:db8::1]:444"};
  const auto is_direct = [&](const char* url) { return !*proxy_for(*Url::parse(url), settings); };
  for (const auto* url : {"https://corp.example", "https://a.CORP.example", "https://build:8443",
                          "https://10.127.0.1", "https://192.168.1.5", "https://[fd12::1]",
                          "https://[2001:db8::1]:444", "https://localhost", "https://127.0.0.9",
                          "https://[::1]", "http://github.com"}) {
    EXPECT_TRUE(is_direct(url)) << url;
  }
  for (const auto* url :
       {"https://notcorp.example", "https://build", "https://10.128.0.1", "https://192.168.1.50",
        "https://[fe80::1]", "https://[2001:db8::1]", "wss://github.com"}) {
    EXPECT_FALSE(is_direct(url)) << url;
  }
  EXPECT_FALSE(*proxy_for(*Url::parse("https://github.com"), {"proxy", "", "*"}));
  EXPECT_FALSE(proxy_for(*Url::parse("https://github.com"), {"socks5://proxy"}));
}

TEST(Backoff, DoublesWithJitterUpToItsLimitAndHonoursRetryAfter) {
  Backoff backoff(1s, 4s);
  for (const Duration full : {1s, 2s, 4s, 4s}) {
    const auto pause = backoff.next();
    EXPECT_TRUE(pause >= full / 2 && pause <= full) << pause.count();
  }
  EXPECT_GE(backoff.next("30"), 30s);
  EXPECT_GE(backoff.next("Sun, 06 Nov 2094 08:49:37 GMT"), 10min);
  EXPECT_LE(backoff.next("999999999"), 11min);
  EXPECT_EQ(parse_http_date("Sun, 06 Nov 1994 08:49:37 GMT"),
            parse_timestamp("1994-11-06T08:49:37.0000000Z"));
  EXPECT_FALSE(parse_http_date("Fri, 31 Dec 9999 23:59:59 GMT"));
}

}  // namespace
}  // namespace stoker::http
