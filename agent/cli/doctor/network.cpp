#include "agent/cli/doctor/findings.hpp"
#include "agent/daemon/servers.hpp"
#include "agent/queue/gitea/protocol.hpp"
#include "agent/queue/github/sign_in.hpp"
#include "common/http/connection.hpp"
#include "common/http/proxy.hpp"

namespace stoker::cli::doctor {
namespace {

using namespace std::chrono_literals;
using Status = Finding::Status;

constexpr Duration kServerTimeout = 15s;

Result<std::string> reach_proxy(EventLoop& loop, std::string_view setting, std::string_view text) {
  const auto url = http::parse_proxy(text);
  if (!url) return url.error().during(setting);
  http::Connection connection(loop);
  connection.limit_to(kServerTimeout);
  const auto connected = loop.run(connection.connect(*url));
  if (connected) return concat(setting, " ", url->host_and_port(), " answers");
  return connected.error().during(setting).advising("Check its host and port, or unset it.");
}

Findings check_proxies(EventLoop& loop, const http::NetworkSettings& network) {
  Findings findings;
  for (const auto& [setting, text] : {std::pair{"https_proxy", network.https_proxy},
                                      std::pair{"http_proxy", network.http_proxy}}) {
    if (!text.empty())
      findings.push_back(Finding::of("proxy", reach_proxy(loop, setting, text), Status::failure));
  }
  if (findings.empty()) return {{"proxy", Status::ok, "none is set"}};
  return findings;
}

Finding cannot_sign_in(std::string_view who, const Error& error) {
  return {"server", Status::failure, error.during(who).message,
          error.advice.empty() ? "Check the network, the firewall and the proxy settings."
                               : error.advice};
}

Finding check_gitea(http::Client& client, const Path& folder) {
  const auto registration = queue::gitea::load_registration(folder);
  if (!registration) return Finding::of("server", registration.error(), Status::failure);
  const auto who = concat(registration->name, " of ", registration->url);
  const queue::gitea::RunnerService service(client, *registration);
  const auto known = client.loop().run(service.check_sign_in());
  if (!known) return cannot_sign_in(who, known.error());
  return {"server", Status::ok, concat(who, " can sign in")};
}

// It earns a token, which takes the network, TLS, the clock and the key, but leaves the session
// alone.
Finding check_github(const queue::github::Protocol& protocol, const Path& folder) {
  const auto registration = queue::github::load_registration(folder);
  if (!registration) return Finding::of("server", registration.error(), Status::failure);
  const auto who = concat(registration->name, " of ", registration->url);
  queue::github::SignIn sign_in(protocol, *registration);
  const auto signed_in = protocol.client().loop().run(sign_in.have_token(nullptr, kServerTimeout));
  if (!signed_in) return cannot_sign_in(who, signed_in.error());
  const auto difference = std::chrono::abs(sign_in.clock_difference().value_or(0s));
  if (difference < 30s) return {"server", Status::ok, concat(who, " can sign in")};
  return {"server", Status::warning,
          concat(who, " can sign in, but the clock is off by ", format_duration(difference)),
          "Set the clock. At five minutes GitHub turns the runner away."};
}

}  // namespace

Findings check_network(const settings::Settings& settings) {
  EventLoop loop;
  auto findings = check_proxies(loop, settings.worker.network);
  const daemon::ServerAccess access(loop, settings);
  for (const auto& folder : queue::registration_folders(settings.directory)) {
    findings.push_back(queue::gitea::is_registered_in(folder)
                           ? check_gitea(access.client(), folder)
                           : check_github(access.github(), folder));
  }
  return findings;
}

}  // namespace stoker::cli::doctor
