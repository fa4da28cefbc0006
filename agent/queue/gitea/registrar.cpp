#include "agent/queue/gitea/registrar.hpp"

namespace stoker::queue::gitea {
namespace {

using namespace std::chrono_literals;

// A person is waiting.
constexpr Duration kRegistrationLimit = 30s;

Task<Result<http::Reply>> send(http::Client& client, http::Call call) {
  call.limit = kRegistrationLimit;
  co_return co_await client.send(call);
}

Task<Instance> instance_at(http::Client& client, std::string url) {
  auto call = wire::call("GET", concat(url, "/api/forgejo/v1/version"), {});
  const auto reply = co_await send(client, std::move(call));
  const bool is_forgejo = wire::body_of(reply)["version"].truthy();
  Instance instance{std::move(url), is_forgejo ? "Forgejo" : "Gitea"};
  co_return instance;
}

}  // namespace

Task<Result<std::optional<Instance>>> find_instance(http::Client& client, std::string url) {
  STOKER_CO_LET(parsed, http::Url::parse(url));
  if (!parsed.credentials.empty())
    co_return input_error("the URL holds a user or a password", "Leave them out.");
  auto path = parsed.target.substr(0, parsed.target.find('?'));
  while (path.ends_with('/')) path.pop_back();
  const Object greeting{{"data", "stoker"}};
  while (true) {
    const auto base = parsed.origin() + path;
    auto ping = wire::call("POST", base + "/api/actions/ping.v1.PingService/Ping", {}, greeting);
    const auto reply = co_await send(client, std::move(ping));
    if (contains(wire::body_of(reply)["data"].to_string(), "Hello")) {
      auto instance = co_await instance_at(client, base);
      co_return std::optional(std::move(instance));
    }
    if (reply && reply->status / 100 == 3 && path.empty() && !parsed.is_secure() &&
        reply->headers.get("Location").starts_with("https:"))
      co_return input_error(concat(parsed.origin(), " redirects to HTTPS"),
                            "Write the URL with https://.");
    if (!reply || http::may_pass(reply)) {
      const auto failure = wire::failure_of(reply);
      co_return failure.advice.empty()
          ? failure.advising("Check the URL, the network and the proxy.")
          : failure;
    }
    if (path.empty()) co_return std::optional<Instance>();
    path.resize(path.rfind('/'));
  }
}

Task<Result<Registration>> add_runner(http::Client& client, Registration wanted,
                                      std::string token) {
  const RunnerService service(client, wanted);
  const auto call =
      service.call("Register", wire::write(Object{{"name", wanted.name},
                                                  {"token", token},
                                                  {"version", runner_version()},
                                                  {"labels", wanted.label_names()},
                                                  {"capabilities", runner_capabilities()},
                                                  {"ephemeral", wanted.is_ephemeral}}));
  const auto answer = co_await service.send(call);
  if (answer.refusal == Refusal::wrong_token) {
    co_return answer.error->during("the token was refused")
        .advising(
            "It may have been reset. Copy it again from Settings > Actions > Runners > Create new "
            "runner. If that page also shows a UUID, as Forgejo's does from 15 on, give it with "
            "--uuid.");
  }
  if (answer.error) co_return *answer.error;
  const auto& runner = answer.body["runner"];
  wanted.id = wire::integer(runner["id"]);
  wanted.uuid = runner["uuid"].to_string();
  wanted.token = runner["token"].to_string();
  wanted.is_ephemeral = wire::is_true(runner["ephemeral"]);
  if (wanted.uuid.empty() || wanted.token.empty())
    co_return server_error("the reply lacks the runner's uuid or token");
  co_return wanted;
}

Task<Result<Registration>> connect_runner(http::Client& client, Registration wanted) {
  const RunnerService service(client, wanted);
  const auto call = service.declaration();
  const auto answer = co_await service.send(call);
  if (answer.refusal == Refusal::unknown_runner) {
    co_return input_error("the server has no runner with that UUID and token",
                          "Copy both from Settings > Actions > Runners > Create new runner. A "
                          "registration token goes without --uuid.");
  }
  if (answer.error) co_return *answer.error;
  const auto& runner = answer.body["runner"];
  wanted.id = wire::integer(runner["id"]);
  if (runner["name"].truthy()) wanted.name = runner["name"].to_string();
  wanted.is_ephemeral = wire::is_true(runner["ephemeral"]);
  co_return wanted;
}

Task<Result<>> remove_runner(http::Client& client, const Registration& runner, std::string token,
                             std::string owner) {
  // The id of a runner that is gone may be another's by now.
  const RunnerService service(client, runner);
  const auto known = co_await service.check_sign_in();
  if (!known && known.error().fault == Fault::input) co_return success();
  STOKER_CO_TRY(known);

  Strings scopes{"admin", "user"};
  if (!owner.empty()) scopes.push_back(concat(contains(owner, "/") ? "repos/" : "orgs/", owner));
  Error refusal;
  for (const auto& scope : scopes) {
    auto call = wire::call(
        "DELETE", concat(runner.url, "/api/v1/", scope, "/actions/runners/", runner.id), token);
    const auto reply = co_await send(client, std::move(call));
    if (reply && reply->ok()) co_return success();
    refusal = wire::failure_of(reply);
    if (http::may_pass(reply)) co_return refusal;
  }
  co_return input_error(
      concat("the token was refused: ", refusal.message),
      "This takes an access token from Settings > Applications, not the one for registering. For a "
      "runner of an organisation or repository, give its --url too. Or delete the runner in the "
      "server's settings, and run this again with --local.");
}

}  // namespace stoker::queue::gitea
