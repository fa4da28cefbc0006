#include "agent/wire/wire.hpp"
#include "tests/e2e/github/fake_github.hpp"

namespace stoker::testing {
namespace {

using namespace std::chrono_literals;

class HttpClient : public WithFakeGitHub {
 protected:
  Result<http::Reply> get(std::string_view host, std::string_view probe, Duration limit = 50s) {
    if (!client_) {
      client_.emplace(test_loop(), http::NetworkSettings{.ca_file = root_.string()},
                      [] { return http::TrustedRoots(); });
    }
    const http::Call call{.method = "GET",
                          .url = concat("https://", host, ":", tls_port_, "/probe/", probe),
                          .limit = limit};
    return test_loop().run(client_->send(call));
  }

  std::string failure(std::string_view probe, Duration limit = 50s) {
    const auto reply = get("localhost", probe, limit);
    return reply ? "none" : reply.error().message;
  }

  std::optional<http::Client> client_;
};

TEST_F(HttpClient, NamesTheHostAndKeepsItsConnection) {
  const auto first = wire::body_of(get("localhost", "peer"));
  EXPECT_EQ(first["name"].to_string(), "localhost");
  EXPECT_EQ(wire::body_of(get("localhost", "peer"))["port"].to_string(), first["port"].to_string());
  const auto by_address = wire::body_of(get("127.0.0.1", "peer"));
  EXPECT_TRUE(by_address["port"].truthy());
  EXPECT_FALSE(by_address["name"].truthy());
}

TEST_F(HttpClient, LeavesToASystemThatJudgesChainsWhatCaFileDoesNotCover) {
  Strings asked;
  Result<> answer;
  const auto roots = [&] {
    return http::TrustedRoots{.verify = [&](const Strings& chain, const std::string& name) {
      EXPECT_FALSE(chain.at(0).empty());
      asked.push_back(name);
      return answer;
    }};
  };
  const auto fetch = [&](std::string_view host, const Path& ca_file) {
    client_.emplace(test_loop(), http::NetworkSettings{.ca_file = ca_file.string()}, roots);
    const auto reply = get(host, "peer");
    return reply ? "fine" : reply.error().message;
  };
  EXPECT_EQ(fetch("localhost", {}), "fine");
  EXPECT_EQ(fetch("127.0.0.1", {}), "fine");
  answer = machine_error("its root is not trusted");
  EXPECT_THAT(fetch("localhost", {}), HasSubstr("localhost is refused: its root is not trusted"));
  EXPECT_EQ(fetch("localhost", root_), "fine");
  EXPECT_THAT(asked, ::testing::ElementsAre("localhost", "", "localhost"));
}

TEST_F(HttpClient, ReachesAnIpv6Address) {
  const auto url = wire::body_of(get("localhost", "ipv6"))["url"].to_string();
  const http::Call call{"GET", url};
  EXPECT_TRUE(wire::body_of(test_loop().run(client_->send(call)))["port"].truthy()) << url;
}

TEST_F(HttpClient, RefusesSilenceHalfRepliesAndBadRedirects) {
  EXPECT_THAT(failure("silence", 500ms), HasSubstr("no answer within 500ms"));
  EXPECT_THAT(failure("half"), HasSubstr("closed before the reply was complete"));
  EXPECT_THAT(failure("loop"), HasSubstr("redirects without end"));
  EXPECT_THAT(failure("downgrade"), HasSubstr("which has no TLS"));
}

}  // namespace
}  // namespace stoker::testing
