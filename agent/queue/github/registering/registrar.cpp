#include "agent/queue/github/registering/registrar.hpp"

#include <algorithm>

#include "common/crypto/crypto.hpp"
#include "common/text/suggestion.hpp"
#include "platform/system.hpp"

namespace stoker::queue::github {
namespace {

using namespace std::chrono_literals;

// A person is waiting.
constexpr Duration kRetryTime = 8s;
constexpr Duration kCallLimit = 30s;
constexpr std::string_view kWhereTokensAre = "Settings > Actions > Runners";

Value labels_of(const NewRunner& runner) {
  OrderedMap<std::string> kinds;
  const auto& system = platform::system();
  for (const auto label : {std::string_view("self-hosted"), system.os, system.architecture}) {
    if (runner.has_default_labels) kinds.set(label, "system");
  }
  for (const auto& label : runner.labels) {
    if (!kinds.contains(label)) kinds.set(label, "user");
  }
  Array labels;
  for (const auto& [name, kind] : kinds)
    labels.emplace_back(Object{{"id", 0.0}, {"name", name}, {"type", kind}});
  return labels;
}

}  // namespace

Result<Scope> Scope::parse(std::string_view url, bool force_enterprise_server) {
  const auto refuse = [](std::string_view why) {
    return input_error(std::string(why),
                       "Write https://github.com/OWNER/REPO, https://github.com/ORG or "
                       "https://github.com/enterprises/NAME.");
  };
  auto parsed = http::Url::parse(url);
  if (!parsed) return refuse(parsed.error().message);
  if (!parsed->credentials.empty()) return refuse("the URL holds a user or a password");
  auto path = parsed->target.substr(0, parsed->target.find('?'));
  while (path.ends_with('/')) path.pop_back();
  if (path.ends_with(".git")) path.resize(path.size() - 4);
  const auto depth = std::ranges::count(path, '/');
  if (depth < 1 || depth > 2 || contains(path, "//"))
    return refuse("the URL is not that of a repository, an organisation or an enterprise");

  if (parsed->host == "www.github.com") parsed->host = "github.com";
  const auto& host = parsed->host;
  const bool is_hosted =
      !force_enterprise_server && (host == "github.com" || host == "github.localhost" ||
                                   host.ends_with(".ghe.com") || host.ends_with(".ghe.localhost"));
  Scope scope{parsed->origin() + path,
              is_hosted ? concat(parsed->scheme, "://api.", parsed->authority())
                        : parsed->origin() + "/api/v3",
              concat(depth == 1 ? "orgs" : "repos", path), is_hosted};
  if (path.starts_with("/enterprises/") || path.starts_with("/orgs/")) scope.path = path.substr(1);
  if (path.starts_with("/orgs/")) scope.url = parsed->origin() + path.substr(path.rfind('/'));
  return scope;
}

Task<Result<>> Registrar::sign_in(const Credential& credential, Purpose purpose) {
  runner_token_ = credential.token;
  if (credential.kind == Credential::Kind::personal_token) {
    STOKER_CO_LET(token, co_await runner_token_for(credential.token, purpose));
    runner_token_ = token;
  }
  const Object body{{"url", scope_.url},
                    {"runner_event", purpose == Purpose::add ? "register" : "remove"}};
  auto call = api_call("POST", "actions/runner-registration", body);
  const auto reply = co_await send(std::move(call));
  const auto status = wire::status_of(reply);
  const auto answer = wire::body_of(reply);
  tenant_token_ = answer["token"].to_string();
  pipelines_url_ = answer["url"].to_string();
  uses_admin_flow_ = wire::is_true(answer["use_v2_flow"]);
  if (reply && reply->ok() && !tenant_token_.empty()) co_return success();

  if (!reply)
    co_return reply.error().advice.empty()
        ? reply.error().advising("Check the URL, the network and the proxy.")
        : reply.error();
  const auto failure = wire::failure_of(reply);
  if (http::may_pass(reply)) co_return failure.advising("Try again later.");
  if (!answer["message"].truthy())
    co_return input_error(
        concat(scope_.api, " does not answer as GitHub's API does (HTTP ", status, ")"),
        "Check the URL. If this is Gitea or Forgejo, check the token too, or add --kind gitea.");
  if (contains(to_lower(failure.message), "version"))
    co_return input_error(failure.message, protocol_.version_advice());
  co_return input_error(
      concat("the token was refused: ", failure.message),
      concat("It lasts an hour, and only for its own URL. Copy a new one from ", kWhereTokensAre,
             ". If a new one is refused too, protocol_version may be too old."));
}

Task<Result<std::string>> Registrar::runner_token_for(const std::string& personal_token,
                                                      Purpose purpose) {
  const auto path = concat(scope_.path, "/actions/runners/",
                           purpose == Purpose::add ? "registration" : "remove", "-token");
  auto call = protocol_.call("POST", http::below(scope_.api, path), personal_token);
  const auto reply = co_await send(std::move(call));
  if (auto token = wire::body_of(reply)["token"].to_string(); !token.empty()) co_return token;
  if (!reply || http::may_pass(reply)) co_return wire::failure_of(reply);
  co_return input_error(
      concat("the personal token was refused: ", wire::failure_of(reply).message),
      "Check the URL, and that the token is current and may administer its runners.");
}

Task<Result<RunnerGroup>> Registrar::find_group(const std::string& name) {
  auto call = uses_admin_flow_
                  ? api_call("GET", scope_.path + "/actions/runner-groups")
                  : protocol_.pipelines_call("GET", pipelines_url_, "pools?poolType=Automation",
                                             "5.1-preview.1", tenant_token_);
  STOKER_CO_LET(listing, co_await fetch(std::move(call)));
  Strings names;
  for (const auto& group : listing[uses_admin_flow_ ? "runner_groups" : "value"].items()) {
    if (wire::is_true(group["isHosted"]) || wire::is_true(group["is_hosted"])) continue;
    names.push_back(group["name"].to_string());
    const bool is_default = wire::is_true(group["isInternal"]) || wire::is_true(group["default"]);
    if (name.empty() ? is_default : equals_ignoring_case(name, names.back()))
      co_return RunnerGroup{wire::integer(group["id"]), names.back()};
  }
  co_return input_error(name.empty() ? "there is no default runner group"
                                     : concat("there is no runner group \"", name, '"'),
                        suggest(name, names));
}

Task<Result<std::int64_t>> Registrar::find_runner(const std::string& name) {
  const auto encoded = http::percent_encode(name);
  auto call =
      uses_admin_flow_
          ? api_call("GET", concat(scope_.path, "/actions/runners?name=", encoded))
          : pools_call("GET", concat("0/agents?agentName=", encoded, "&includeCapabilities=False"));
  STOKER_CO_LET(listing, co_await fetch(std::move(call)));
  for (const auto& runner : listing[uses_admin_flow_ ? "runners" : "value"].items()) {
    if (equals_ignoring_case(runner["name"].to_string(), name))
      co_return wire::integer(runner["id"]);
  }
  co_return 0;
}

Task<Result<Registration>> Registrar::add(const NewRunner& runner) {
  STOKER_CO_LET(key, RsaKey::generate());
  Registration made{.name = runner.name,
                    .group_id = runner.group.id,
                    .group_name = runner.group.name,
                    .url = scope_.url,
                    .pipelines_url = pipelines_url_,
                    .is_ephemeral = runner.is_ephemeral,
                    .uses_admin_flow = uses_admin_flow_,
                    .key = std::move(key)};
  auto adding = uses_admin_flow_ ? add_through_admin(runner, std::move(made))
                                 : add_through_pipelines(runner, std::move(made));
  STOKER_CO_LET(added, co_await std::move(adding));
  if (added.id == 0 || added.client_id.empty())
    co_return server_error("the server's reply names no runner");
  added.token_url = added.authorization_url;
  co_return std::move(added);
}

Task<Result<Registration>> Registrar::add_through_pipelines(const NewRunner& runner,
                                                            Registration made) {
  const auto numbers = made.key.value().numbers();
  const Object public_key{{"exponent", to_base64(numbers.get("exponent"))},
                          {"modulus", to_base64(numbers.get("modulus"))}};
  const Object body{{"id", static_cast<double>(runner.replaces)},
                    {"name", runner.name},
                    {"version", protocol_.version()},
                    {"osDescription", platform::system_version()},
                    {"maxParallelism", 1.0},
                    {"ephemeral", runner.is_ephemeral},
                    {"disableUpdate", true},
                    {"status", 0.0},
                    {"provisioningState", "Provisioned"},
                    {"createdOn", "0001-01-01T00:00:00"},
                    {"labels", labels_of(runner)},
                    {"authorization", Object{{"publicKey", public_key}}}};
  auto call = runner.replaces == 0
                  ? pools_call("POST", concat(runner.group.id, "/agents"), body)
                  : pools_call("PUT", concat(runner.group.id, "/agents/", runner.replaces), body);
  STOKER_CO_LET(agent, co_await fetch(std::move(call)));
  made.id = wire::integer(agent["id"]);
  if (runner.is_ephemeral && !wire::is_true(agent["ephemeral"])) {
    static_cast<void>(co_await remove(made.id));
    co_return input_error("this server has no ephemeral runners", "Leave out --ephemeral.");
  }
  const auto property = [&](std::string_view name) { return agent["properties"][name]["$value"]; };
  made.client_id = agent["authorization"]["clientId"].to_string();
  made.authorization_url = agent["authorization"]["authorizationUrl"].to_string();
  made.signs_with_pss =
      !equals_ignoring_case(property("RequireFipsCryptography").to_string(), "false");
  if (property("ServerUrl").truthy()) made.pipelines_url = property("ServerUrl").to_string();
  if (wire::is_true(property("UseV2Flow"))) made.broker_url = property("ServerUrlV2").to_string();
  co_return made;
}

Task<Result<Registration>> Registrar::add_through_admin(const NewRunner& runner,
                                                        Registration made) {
  const auto numbers = made.key.value().numbers();
  Object body{{"url", scope_.url},
              {"group_id", static_cast<double>(runner.group.id)},
              {"name", runner.name},
              {"version", protocol_.version()},
              {"updates_disabled", true},
              {"ephemeral", runner.is_ephemeral},
              {"labels", labels_of(runner)},
              {"public_key", concat("<RSAKeyValue><Modulus>", to_base64(numbers.get("modulus")),
                                    "</Modulus><Exponent>", to_base64(numbers.get("exponent")),
                                    "</Exponent></RSAKeyValue>")}};
  if (runner.replaces != 0)
    body.set_all({{"runner_id", static_cast<double>(runner.replaces)}, {"replace", true}});
  auto call = api_call("POST", "actions/runners/register", body);
  STOKER_CO_LET(added, co_await fetch(std::move(call)));
  const auto& authorization = added["authorization"];
  const auto& legacy = authorization["legacy_authorization_url"];
  made.id = wire::integer(added["id"]);
  made.client_id = authorization["client_id"].to_string();
  made.authorization_url =
      (legacy.truthy() ? legacy : authorization["authorization_url"]).to_string();
  made.broker_url = authorization["server_url"].to_string();
  co_return made;
}

Task<Result<>> Registrar::remove(std::int64_t id) {
  auto call = uses_admin_flow_ ? api_call("DELETE", concat(scope_.path, "/actions/runners/", id))
                               : pools_call("DELETE", concat("0/agents/", id));
  const auto reply = co_await send(std::move(call));
  const auto body = wire::body_of(reply);
  // A gateway's 404 does not say that the runner is gone.
  const bool is_gone = uses_admin_flow_
                           ? wire::status_of(reply) == http::kNotFound && body["message"].truthy()
                           : body["typeKey"].to_string() == "TaskAgentNotFoundException";
  if (reply && (reply->ok() || is_gone)) co_return success();
  const bool is_busy = body["typeKey"].to_string() == "TaskAgentJobStillRunningException";
  const auto failure = wire::failure_of(reply);
  co_return is_busy ? failure.advising("Run \"stoker drain --wait\" first.") : failure;
}

http::Call Registrar::api_call(std::string method, std::string_view path, const Value& body) const {
  auto call = protocol_.call(std::move(method), http::below(scope_.api, path), {}, body);
  call.headers.set("Authorization", concat("RemoteAuth ", runner_token_));
  return call;
}

http::Call Registrar::pools_call(std::string method, std::string_view path,
                                 const Value& body) const {
  return protocol_.pipelines_call(std::move(method), pipelines_url_, concat("pools/", path),
                                  "6.0-preview.2", tenant_token_, body);
}

Task<Result<http::Reply>> Registrar::send(http::Call call) {
  call.limit = kCallLimit;
  // A refused certificate or proxy login is for the person to mend, not to be waited out.
  auto reply = co_await protocol_.client().send(call);
  if (!http::may_pass(reply) || (!reply && reply.error().fault != Fault::server)) co_return reply;
  const http::RetryPolicy retry_policy{after(kRetryTime)};
  co_return co_await protocol_.client().send_with_retries(call, retry_policy);
}

Task<Result<Value>> Registrar::fetch(http::Call call) {
  const auto reply = co_await send(std::move(call));
  if (reply && reply->ok()) co_return wire::body_of(reply);
  const auto failure = wire::failure_of(reply);
  co_return wire::status_of(reply) == http::kConflict
      ? failure.advising("Add --replace, or choose another --name.")
      : failure;
}

}  // namespace stoker::queue::github
