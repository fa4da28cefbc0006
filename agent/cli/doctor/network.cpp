#include "agent/cli/doctor/findings.hpp"
#include "agent/daemon/servers.hpp"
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

Finding check_server(EventLoop& loop, const queue::Registered& runner) {
  if (runner.unusable) return Finding::of("server", *runner.unusable, Status::failure);
  const auto who = concat(runner.name, " of ", runner.url);
  const auto probed = loop.run(runner.forge->probe(runner.folder));
  if (!probed) {
    const auto& error = probed.error();
    return {"server", Status::failure, error.during(who).message,
            error.advice.empty() ? "Check the network, the firewall and the proxy settings."
                                 : error.advice};
  }
  const auto& warning = *probed;
  if (!warning) return {"server", Status::ok, concat(who, " can sign in")};
  return {"server", Status::warning, concat(who, " can sign in, but ", warning->message),
          warning->advice};
}

}  // namespace

Findings check_network(const settings::Settings& settings) {
  EventLoop loop;
  auto findings = check_proxies(loop, settings.worker.network);
  const daemon::ServerAccess access(loop, settings);
  for (const auto& runner : access.forges().registered_in(settings.directory))
    findings.push_back(check_server(loop, runner));
  return findings;
}

}  // namespace stoker::cli::doctor
