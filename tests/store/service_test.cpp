#include "agent/store/service.hpp"

#include <gmock/gmock.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>

#include "agent/expression/json_text.hpp"
#include "common/async/completion_token.hpp"
#include "common/crypto/crypto.hpp"
#include "common/http/client.hpp"
#include "platform/files.hpp"
#include "tests/support/files.hpp"
#include "tests/support/results.hpp"

namespace stoker::store {
namespace {

using ::testing::HasSubstr;

constexpr std::uint64_t kSpace = std::uint64_t{2} * 1024 * 1024;

// Gives all that comes back.
Task<std::string> send_raw(http::Url url, std::string request) {
  asio::ip::tcp::socket socket(co_await asio::this_coro::executor);
  socket.connect({asio::ip::make_address(url.host), url.port});
  asio::write(socket, asio::buffer(request));
  socket.shutdown(asio::ip::tcp::socket::shutdown_send);
  std::string reply;
  boost::system::error_code closed;
  co_await asio::async_read(socket, asio::dynamic_buffer(reply), into(closed));
  co_return reply;
}

// Promises more than it sends.
Task<std::string> break_off_upload(const http::Url& url) {
  return send_raw(url, concat("PUT ", url.target, " HTTP/1.1\r\nContent-Length: 10\r\n\r\nhalf"));
}

// The requests are those that @actions/artifact, @actions/cache and Azure's client make.
class Protocol : public ::testing::Test {
 protected:
  struct Client {
    std::string url;
    std::string token;
    std::string run;
  };
  struct Answer {
    int status = 0;
    std::string text;
    Value json;
    StringMap headers;
  };

  Protocol() { restart(); }
  void TearDown() override { loop_.run(service_->stop()); }

  void restart() {
    if (service_) loop_.run(service_->stop());
    service_.emplace(loop_, Service::Options{.folder = box_.path(),
                                             .limits = {{.size = kSpace}, {.size = kSpace}},
                                             .survives_restart = true});
  }

  Client admit(const char* id, const char* run = "run", const Object& context = {}) {
    Object github{{"repository", "octo/app"}, {"ref", "refs/heads/main"}, {"event_name", "push"}};
    github.set_all(context);
    Job job;
    EXPECT_TRUE(service_->admit(Grant::for_job(id, run, github), job));
    loop_.run(service_->save_tokens());
    const auto& token = job.action_variables.get("ACTIONS_RUNTIME_TOKEN");
    EXPECT_THAT(job.masks, ::testing::Contains(token));
    return {job.action_variables.get("ACTIONS_RESULTS_URL"), token, run};
  }

  Answer send(const char* method, std::string url, std::string body = {}, StringMap headers = {}) {
    const http::Call call{method, std::move(url), std::move(headers), std::move(body)};
    const auto reply = loop_.run(client_.send(call));
    if (!reply) return {.text = reply.error().one_line()};
    const auto json = expression::from_json_text(reply->body);
    return {reply->status, reply->body, json ? *json : Value(), reply->headers};
  }

  Answer rest(const Client& job, const char* method, std::string_view path, std::string body = {},
              StringMap headers = {}) {
    headers.set("Authorization", "Bearer " + job.token);
    return send(method, concat(job.url, path), std::move(body), std::move(headers));
  }

  Answer artifacts(const Client& job, std::string_view method, Object request = {}) {
    request.set("workflow_run_backend_id", job.run);
    return rest(job, "POST", concat("twirp/github.actions.results.api.v1.ArtifactService/", method),
                expression::to_json_text(request));
  }

  Answer caches(const Client& job, std::string_view method, Object request) {
    if (!request.contains("version")) request.set("version", "v");
    return rest(job, "POST", concat("twirp/github.actions.results.api.v1.CacheService/", method),
                expression::to_json_text(request));
  }

  std::string begin(const Client& job, const char* name) {
    return artifacts(job, "CreateArtifact", {{"name", name}}).json["signed_upload_url"].to_string();
  }

  Answer finalize(const Client& job, const char* name, std::string_view content) {
    return artifacts(job, "FinalizeArtifact",
                     {{"name", name},
                      {"size", concat(content.size())},
                      {"hash", "sha256:" + sha256_hex(content)}});
  }

  std::string upload(const Client& job, const char* name, const std::string& content) {
    EXPECT_EQ(send("PUT", begin(job, name), content).status, http::kCreated);
    EXPECT_EQ(finalize(job, name, content).status, http::kOk);
    return artifacts(job, "GetSignedArtifactURL", {{"name", name}}).json["signed_url"].to_string();
  }

  Array listed(const Client& job, const Object& filter = {}) {
    return artifacts(job, "ListArtifacts", filter).json["artifacts"].items();
  }

  void save(const Client& job, const char* key, const std::string& content) {
    const auto link = caches(job, "CreateCacheEntry", {{"key", key}}).json["signed_upload_url"];
    EXPECT_EQ(send("PUT", link.to_string(), content).status, http::kCreated);
    const Object done{{"key", key}, {"size_bytes", concat(content.size())}};
    EXPECT_TRUE(caches(job, "FinalizeCacheEntryUpload", done).json["ok"].truthy());
  }

  std::string restore(const Client& job, const char* key, const Array& others = {}) {
    const auto found =
        caches(job, "GetCacheEntryDownloadURL", {{"key", key}, {"restore_keys", others}}).json;
    return found["ok"].truthy() ? send("GET", found["signed_download_url"].to_string()).text
                                : "miss";
  }

  [[nodiscard]] std::size_t files_kept() const {
    std::size_t files = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(box_.path() / "entries"))
      files += entry.is_regular_file() ? 1U : 0U;
    return files;
  }

  testing::Sandbox box_;
  EventLoop loop_;
  http::Client client_{loop_, {}, nullptr};
  std::optional<Service> service_;
};

TEST_F(Protocol, BlocksComeInAnyOrderAndAnotherJobOfTheRunGetsTheWhole) {
  const auto job = admit("one");
  const auto claims =
      from_base64(replace_all(replace_all(split(job.token, '.').at(1), "-", "+"), "_", "/"));
  EXPECT_EQ(expression::from_json_text(claims.value()).value()["scp"].to_string(),
            "Actions.Results:run:one");
  const auto link = begin(job, "wheel é");
  const std::string large(700'001, 'a');
  for (const auto& [id, bytes] : {std::pair<const char*, std::string>{"Yg%3D%3D", "lost"},
                                  {"Yg%3D%3D", "end"},
                                  {"YS%2B%2F", large}})
    EXPECT_EQ(send("PUT", concat(link, "&comp=block&blockid=", id), bytes).status, http::kCreated);
  EXPECT_EQ(
      send("PUT", link + "&comp=blocklist",
           "<?xml "
           "version=\"1.0\"?><BlockList><Latest>YS+/</Latest><Latest>Yg==</Latest></BlockList>")
          .status,
      http::kCreated);
  EXPECT_TRUE(listed(job).empty());
  const auto id = finalize(job, "wheel é", large + "end").json["artifact_id"];
  EXPECT_EQ(finalize(job, "wheel é", large + "end").json["artifact_id"].to_string(),
            id.to_string());
  upload(job, "other", "x");
  loop_.run(service_->dismiss("one"));

  const auto next = admit("two");
  EXPECT_EQ(listed(next).size(), 2U);
  EXPECT_EQ(listed(next, {{"name_filter", "other"}}).size(), 1U);
  const auto artifact = listed(next, {{"id_filter", id}}).at(0);
  EXPECT_EQ(artifact["size"].to_string(), "700004");
  EXPECT_EQ(artifact["digest"].to_string(), "sha256:" + sha256_hex(large + "end"));
  const auto got = send("GET", artifacts(next, "GetSignedArtifactURL", {{"name", "wheel é"}})
                                   .json["signed_url"]
                                   .to_string());
  EXPECT_TRUE(got.text == large + "end");
  EXPECT_EQ(got.headers.get("Content-Type"), "application/zip");
  EXPECT_EQ(got.headers.get("Content-Disposition"),
            "attachment; filename*=UTF-8''wheel%20%C3%A9.zip");
  EXPECT_EQ(files_kept(), 2U);
}

TEST_F(Protocol, ANameIsTakenUntilItsArtifactIsDeleted) {
  const auto one = admit("one");
  const auto two = admit("two");
  const auto late = begin(two, "a");
  const auto link = upload(one, "a", "first");
  EXPECT_EQ(send("PUT", link, "changed").status, http::kNotFound);
  send("PUT", late, "second");
  EXPECT_EQ(finalize(two, "a", "second").status, http::kConflict);
  EXPECT_EQ(artifacts(two, "CreateArtifact", {{"name", "a"}}).status, http::kConflict);
  EXPECT_EQ(send("GET", link).text, "first");
  EXPECT_EQ(artifacts(two, "DeleteArtifact", {{"name", "a"}}).status, http::kOk);
  EXPECT_EQ(send("GET", upload(two, "a", "second")).text, "second");
}

TEST_F(Protocol, AnInterruptedUploadLeavesNothing) {
  const auto job = admit("one");
  EXPECT_THAT(loop_.run(break_off_upload(*http::Url::parse(begin(job, "cut")))),
              HasSubstr("is not whole"));
  EXPECT_EQ(files_kept(), 0U);
  EXPECT_EQ(finalize(job, "cut", "half").status, http::kBadRequest);
  send("PUT", begin(job, "short"), "half");
  EXPECT_THAT(finalize(job, "short", "half and half").text, HasSubstr("4 bytes have arrived"));
  send("PUT", begin(job, "changed"), "half");
  EXPECT_THAT(finalize(job, "changed", "calf").text, HasSubstr("another digest"));
  EXPECT_EQ(send("PUT", begin(job, "gap") + "&comp=blocklist",
                 "<BlockList><Latest>YQ==</Latest></BlockList>")
                .status,
            http::kBadRequest);
  send("PUT", begin(job, "left"), "all");
  EXPECT_TRUE(listed(job).empty());
  loop_.run(service_->dismiss("one"));
  EXPECT_TRUE(platform::list_directory(box_.path() / "entries")->empty());
}

TEST_F(Protocol, AnUploadIsStoppedAtTheLimit) {
  const auto link = begin(admit("one"), "a") + "&comp=block&blockid=";
  const std::string half(kSpace / 2, 'x');
  for (const auto* id : {"a", "a", "b"})
    EXPECT_EQ(send("PUT", link + id, half).status, http::kCreated);
  EXPECT_THAT(send("PUT", link + "c", half).text, HasSubstr("raise the setting artifacts_size"));
}

TEST_F(Protocol, NoNameLeadsOutOfTheStore) {
  const auto job = admit("one");
  for (const auto* name : {"", "..", "../a", "a\\b", "C:a", "a\r\nb"})
    EXPECT_EQ(artifacts(job, "CreateArtifact", {{"name", name}}).status, http::kBadRequest) << name;
  send("PUT", begin(job, "a") + "&comp=block&blockid=..%2F..%2F..%2Fout", "x");
  save(job, "../../../out", "x");
  EXPECT_EQ(files_kept(), 2U);
  EXPECT_FALSE(platform::path_exists(box_.path() / "out"));
}

TEST_F(Protocol, ATokenOpensOnlyItsOwnRunAndOnlyWhileItsJobRuns) {
  const auto owner = admit("one");
  const auto link = upload(owner, "a", "secret");
  const auto unfinished = begin(owner, "b");
  auto stranger = admit("two", "other-run");
  EXPECT_TRUE(listed(stranger, {{"id_filter", "1"}}).empty());
  const auto own = begin(stranger, "c");
  EXPECT_EQ(send("GET", replace_all(own, "/3?", "/1?")).status, http::kNotFound);
  EXPECT_EQ(send("PUT", replace_all(own, "/3?", "/2?"), "x").status, http::kNotFound);
  EXPECT_EQ(send("GET", replace_all(own, "/two/3?", "/one/1?")).status, http::kUnauthorized);
  stranger.run = owner.run;
  EXPECT_EQ(artifacts(stranger, "DeleteArtifact", {{"name", "a"}}).status, http::kForbidden);
  stranger.token = "";
  EXPECT_EQ(artifacts(stranger, "ListArtifacts").status, http::kUnauthorized);

  loop_.run(service_->dismiss("one"));
  EXPECT_EQ(artifacts(owner, "ListArtifacts").status, http::kUnauthorized);
  EXPECT_EQ(send("GET", link).status, http::kUnauthorized);
}

TEST_F(Protocol, AnUploadGoesOnAfterARestart) {
  const auto job = admit("one");
  const auto link = begin(job, "a");
  send("PUT", link + "&comp=block&blockid=a", "before ");
  restart();
  const auto again = admit("one");
  EXPECT_EQ(again.url + again.token, job.url + job.token);
  send("PUT", link + "&comp=block&blockid=b", "after");
  send("PUT", link + "&comp=blocklist",
       "<BlockList><Latest>a</Latest><Latest>b</Latest></BlockList>");
  EXPECT_EQ(finalize(job, "a", "before after").status, http::kOk);
}

TEST_F(Protocol, ACacheIsFoundByItsKeyOrElseTheNewestWithAPrefix) {
  const auto job = admit("one");
  for (const auto* key : {"pip-1", "pip-12", "pip-2"}) save(job, key, key);
  EXPECT_EQ(restore(job, "pip-1"), "pip-1");
  EXPECT_EQ(restore(job, "pip-3", {"npm-", "pip-"}), "pip-2");
  EXPECT_EQ(restore(job, "pip_", {"PIP-", "%", ""}), "miss");
  EXPECT_FALSE(caches(job, "GetCacheEntryDownloadURL", {{"key", "pip-1"}, {"version", "w"}})
                   .json["ok"]
                   .truthy());
  EXPECT_EQ(caches(job, "CreateCacheEntry", {{"key", "pip-1"}}).status, http::kConflict);
  EXPECT_EQ(restore(admit("two", "later"), "pip-2"), "pip-2");
  EXPECT_EQ(restore(admit("three", "later", {{"repository", "evil/app"}}), "pip-2"), "miss");
}

TEST_F(Protocol, APullRequestReadsItsBasesCachesAndCannotWriteThem) {
  const auto main = admit("main");
  const auto release = admit("release", "run", {{"ref", "refs/heads/release"}});
  save(main, "shared", "from main");
  save(release, "own", "from release");
  EXPECT_EQ(restore(release, "shared"), "from main");
  EXPECT_EQ(restore(main, "own"), "miss");

  const Object event{{"pull_request", Object{{"number", 7.0}}}};
  for (const auto& context :
       {Object{
            {"event_name", "pull_request"}, {"ref", "refs/pull/6/merge"}, {"base_ref", "release"}},
        Object{
            {"event_name", "pull_request_target"}, {"ref", "refs/heads/release"}, {"event", event}},
        Object{{"event_name", "pull_request"}, {"ref", "refs/heads/release"}}}) {
    const auto request = admit("request", "run", context);
    EXPECT_EQ(restore(request, "own"), "from release");
    for (const auto* key : {"shared", "own", "new"}) save(request, key, "poison");
    EXPECT_EQ(restore(request, "shared"), "poison");
    EXPECT_EQ(restore(main, "shared") + restore(release, "own"), "from mainfrom release");
    EXPECT_EQ(restore(main, "new") + restore(release, "new"), "missmiss");
  }
}

TEST_F(Protocol, TheRestProtocolSharesTheCaches) {
  const auto job = admit("one");
  const auto* const root = "_apis/artifactcache/";
  EXPECT_EQ(rest(job, "GET", concat(root, "cache?keys=a&version=v")).status, http::kNoContent);
  EXPECT_EQ(
      rest(job, "POST", concat(root, "caches"), R"({"key": "a", "cacheSize": 9999999})").status,
      http::kBadRequest);
  const auto id = rest(job, "POST", concat(root, "caches"), R"({"key": "a b", "version": "v"})")
                      .json["cacheId"];
  const auto path = concat(root, "caches/", id.to_string());
  EXPECT_EQ(rest(admit("two"), "PATCH", path, "x", {{"Content-Range", "bytes 0-0/*"}}).status,
            http::kNotFound);
  rest(job, "PATCH", path, "de", {{"Content-Range", "bytes 3-4/*"}});
  rest(job, "PATCH", path, "abc", {{"Content-Range", "bytes 0-2/*"}});
  EXPECT_EQ(rest(job, "POST", path, R"({"size": 5})").status, http::kNoContent);
  const auto found = rest(job, "GET", concat(root, "cache?keys=z%2Ca%20&version=v")).json;
  EXPECT_EQ(found["cacheKey"].to_string(), "a b");
  EXPECT_EQ(send("GET", found["archiveLocation"].to_string()).text, "abcde");
  EXPECT_EQ(restore(job, "a b"), "abcde");
}

TEST_F(Protocol, TheTokenHasWhatBuildKitLooksFor) {
  const auto job = admit("one", "run", {{"ref", "refs/heads/x"}, {"base_ref", "main"}});
  const auto text =
      from_base64(replace_all(replace_all(split(job.token, '.').at(1), "-", "+"), "_", "/"));
  const auto claims = expression::from_json_text(text.value()).value();
  const auto now = static_cast<double>(WallClock::to_time_t(WallClock::now()));
  EXPECT_TRUE(claims["nbf"].is(Value::Kind::number) && claims["exp"].is(Value::Kind::number));
  EXPECT_LE(claims["nbf"].to_number(), now);
  EXPECT_GT(claims["exp"].to_number(), now + 35 * 24 * 3600);
  const auto scopes = expression::from_json_text(claims["ac"].to_string()).value();
  Strings shown;
  for (const auto& scope : scopes.items())
    shown.push_back(concat(scope["Scope"].to_string(), "=", scope["Permission"].to_string()));
  EXPECT_EQ(join(shown, " "), "refs/heads/x=3 refs/heads/main=1 refs/heads/master=1");
}

TEST_F(Protocol, ATokenWithTheClaimsOfTheFirstReleaseStillOpens) {
  auto job = admit("one");
  const auto claims = concat(job.token.substr(0, job.token.find('.')), ".",
                             to_base64_url(R"({"scp":"Actions.Results:run:one"})"));
  job.token = claims + job.token.substr(job.token.rfind('.'));
  EXPECT_EQ(artifacts(job, "ListArtifacts").status, http::kOk);
  job.token = claims + ".";
  EXPECT_EQ(artifacts(job, "ListArtifacts").status, http::kUnauthorized);
}

TEST_F(Protocol, CachesAreServedAsProtobufToo) {
  const auto job = admit("one");
  const auto call = [&](std::string_view method, std::string bytes) {
    return rest(job, "POST", concat("twirp/github.actions.results.api.v1.CacheService/", method),
                std::move(bytes), {{"Content-Type", "application/protobuf"}});
  };
  const auto field = [](int number, std::string_view text) {
    return std::string{static_cast<char>(number * 8 + 2), static_cast<char>(text.size())}.append(
        text);
  };
  const auto wanted =
      field(1, "\x08\x07") + field(2, "none") + field(3, "z") + field(3, "k") + field(4, "v");
  EXPECT_EQ(call("GetCacheEntryDownloadURL", wanted).text, std::string("\x08\x00", 2));

  const auto reserved = call("CreateCacheEntry", field(2, "key") + field(3, "v"));
  EXPECT_EQ(reserved.headers.get("Content-Type"), "application/protobuf");
  const auto link = reserved.text.substr(4);
  ASSERT_EQ(reserved.text, "\x08\x01" + field(2, link));
  EXPECT_NE(send("PUT", link, std::string(300, 'x')).headers.get("x-ms-request-id"), "");
  EXPECT_EQ(call("FinalizeCacheEntryUpload", field(2, "key") + "\x18\xAC\x02" + field(4, "v")).text,
            "\x08\x01\x10\x01");
  EXPECT_EQ(call("GetCacheEntryDownloadURL", wanted).text, reserved.text + field(3, "key"));
  EXPECT_EQ(restore(job, "key"), std::string(300, 'x'));

  EXPECT_EQ(call("CreateCacheEntry", field(2, "key") + field(3, "v")).json["code"].to_string(),
            "already_exists");
  for (const auto* damaged : {"\x12\x7Fkey", "\x17", "\x10\x01", "\xFF"})
    EXPECT_EQ(call("CreateCacheEntry", damaged).status, http::kBadRequest);
}

TEST_F(Protocol, EveryFormOfRangeGetsItsBytes) {
  const auto job = admit("one");
  const auto link = upload(job, "digits", "0123456789");
  const auto get = [&](const std::string& url, StringMap headers) {
    const auto got = send("GET", url, "", std::move(headers));
    return concat(got.status, " ", got.headers.get("Content-Range"), " ",
                  got.status < 300 ? got.text : "");
  };
  const auto* const whole = "200  0123456789";
  const auto* const refused = "416 bytes */10 ";
  for (const auto& [range, reply] : {std::pair{"bytes=0-0", "206 bytes 0-0/10 0"},
                                     {"Bytes=2-4", "206 bytes 2-4/10 234"},
                                     {"bytes=7-", "206 bytes 7-9/10 789"},
                                     {"bytes=9-99999999999999999999999", "206 bytes 9-9/10 9"},
                                     {"bytes=-2", "206 bytes 8-9/10 89"},
                                     {"bytes=-11", "206 bytes 0-9/10 0123456789"},
                                     {"bytes=10-", refused},
                                     {"bytes=4-3", refused},
                                     {"bytes=-0", refused},
                                     {"bytes=-", refused},
                                     {"bytes=1-x", refused},
                                     {"bytes=--1", refused},
                                     {"bytes=3", refused},
                                     {"bytes=0-1,4-5", whole},
                                     {"lines=1-2", whole}}) {
    for (const auto* header : {"Range", "x-ms-range"})
      EXPECT_EQ(get(link, {{header, range}}), reply) << header << ": " << range;
  }
  EXPECT_EQ(get(link, {{"Range", "bytes=1-1"}, {"x-ms-range", "bytes=2-2"}}), "206 bytes 2-2/10 2");
  const auto tag = send("GET", link).headers.get("ETag");
  EXPECT_EQ(get(link, {{"Range", "bytes=1-1"}, {"If-Range", tag}}), "206 bytes 1-1/10 1");
  EXPECT_EQ(get(link, {{"Range", "bytes=1-1"}, {"If-Range", "\"other\""}}), whole);

  const auto empty = upload(job, "empty", "");
  EXPECT_EQ(get(empty, {{"Range", "bytes=0-"}}), "416 bytes */0 ");
  EXPECT_EQ(get(empty, {{"Range", "bytes=-1"}}), "200  ");
  const auto large = random_hex(400'000);
  EXPECT_TRUE(send("GET", upload(job, "large", large), "", {{"Range", "bytes=5-600004"}}).text ==
              large.substr(5, 600'000));
}

TEST_F(Protocol, HeadGivesTheWholeLengthAndNoBody) {
  const auto link = *http::Url::parse(upload(admit("one"), "digits", "0123456789"));
  const auto head = [&](std::string_view target) {
    return loop_.run(
        send_raw(link, concat("HEAD ", target, " HTTP/1.1\r\nRange: bytes=1-2\r\n\r\n")));
  };
  EXPECT_THAT(head(link.target),
              ::testing::AllOf(HasSubstr(" 200 "), HasSubstr("Accept-Ranges: bytes"),
                               HasSubstr("x-ms-request-id: "),
                               ::testing::EndsWith("Content-Length: 10\r\n\r\n")));
  EXPECT_THAT(head(link.target + "0"),
              ::testing::AllOf(HasSubstr(" 401 "), ::testing::EndsWith("\r\n\r\n")));
}

TEST_F(Protocol, AJobFromAServerKeepsItsTokenAndGetsOnlyCaches) {
  Job job{
      .action_variables = {{"ACTIONS_RUNTIME_TOKEN", "theirs"}, {"ACTIONS_RESULTS_URL", "there"}}};
  EXPECT_TRUE(service_->admit(
      {.job = "one", .run_key = "run", .cache_refs = {"main"}, .artifacts = false}, job));
  const auto& variables = job.action_variables;
  EXPECT_EQ(variables.get("ACTIONS_RESULTS_URL"), "there");
  const Client client{variables.get("ACTIONS_CACHE_URL"), "theirs", "run"};
  EXPECT_EQ(variables.get("ACTIONS_RUNTIME_TOKEN"), client.token);
  EXPECT_EQ(rest(client, "GET", "_apis/artifactcache/cache?keys=a").status, http::kNoContent);
  EXPECT_EQ(artifacts(client, "ListArtifacts").status, http::kForbidden);
}

}  // namespace
}  // namespace stoker::store
