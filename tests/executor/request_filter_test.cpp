#include "agent/executor/fresh/docker/request_filter.hpp"

#include <gmock/gmock.h>

#include "common/text/text.hpp"

namespace stoker::executor::fresh {
namespace {

Result<std::string> name_outside(const std::string& path) {
  if (path.starts_with("/tmp")) return input_error(path + " is the job's own");
  return path.starts_with("/job") ? "/real" + path : path;
}

std::string posted(std::string_view path, std::string_view body) {
  return concat("POST ", path, " HTTP/1.1\r\nHost: d\r\nContent-Length: ", body.size(), "\r\n\r\n",
                body);
}

platform::SocketProxy::Verdict filtered(std::string_view sent, std::size_t piece) {
  RequestFilter filter(name_outside);
  platform::SocketProxy::Verdict all;
  for (std::size_t at = 0; at < sent.size() && all.refusal.empty(); at += piece) {
    const auto verdict = filter.feed(sent.substr(at, piece));
    all.passed += verdict.passed;
    all.refusal = verdict.refusal;
  }
  return all;
}

TEST(RequestFilter, RenamesEachKindOfSourceWhereverTheStreamIsCut) {
  const auto others = concat(
      "GET /_ping HTTP/1.1\r\n\r\n", posted("/build?t=/containers/create", "/tmp"),
      "PUT /archive HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\na\r\nPOST /\r\n\r\n\r\n0\r\n\r\n",
      posted("/containers/create", R"({ "HostConfig": {"Binds": ["/etc:/e"], "Mounts": null} })"));
  const auto container = [](std::string_view job) {
    return posted("/v1.41/containers/create?name=a",
                  concat(R"({"HostConfig":{"Binds":[")", job, R"(/a:/tmp:ro","name:/tmp","/tmp"],)",
                         R"("Memory":9007199254740993,"Mounts":[{"Source":")", job,
                         R"(","Type":"bind"},{"Type":"volume","VolumeOptions":{"DriverConfig":)",
                         R"({"Options":{"device":")", job, R"(","o":"bind"}}}}]}})"));
  };
  const auto sent = concat(others, container("/job"),
                           "POST /volumes/create HTTP/1.1\r\nHost: d\r\nTransfer-Encoding: chunked",
                           "\r\n\r\ne\r\n", R"({"DriverOpts":)", "\r\n1d\r\n",
                           R"({"device":"/job","o":"bind"}})", "\r\n0\r\n\r\n");
  const auto wanted =
      concat(others, container("/real/job"),
             posted("/volumes/create", R"({"DriverOpts":{"device":"/real/job","o":"bind"}})"));
  for (const std::size_t piece : {1U, 2U, 7U, 100U, 10'000U})
    EXPECT_EQ(filtered(sent, piece).passed, wanted) << piece;
}

TEST(RequestFilter, PassesNothingOfARequestThatItRefuses) {
  const auto verdict =
      filtered(posted("/containers/create", R"({"HostConfig":{"Binds":["/tmp/x:/x"]}})"), 5);
  EXPECT_EQ(verdict.passed, "");
  EXPECT_THAT(verdict.refusal, ::testing::StartsWith("HTTP/1.1 400"));
  EXPECT_THAT(verdict.refusal, ::testing::HasSubstr("/tmp/x is the job's own"));
}

TEST(RequestFilter, HoldsNothingBackOnceTheConnectionIsAContainersInput) {
  for (const std::string_view sent :
       {"POST /containers/a/attach HTTP/1.1\r\nUpgrade: tcp\r\n\r\nGET /",
        "POST /containers/a/attach HTTP/1.1\r\n\r\nls"})
    EXPECT_EQ(filtered(sent, 1).passed, sent);
}

}  // namespace
}  // namespace stoker::executor::fresh
