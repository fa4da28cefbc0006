#include "agent/cli/doctor/findings.hpp"
#include "common/http/connection.hpp"
#include "common/http/proxy.hpp"

namespace stoker::cli::doctor {
namespace {

using namespace std::chrono_literals;
using Status = Finding::Status;

constexpr Duration kPatience = 15s;

Result<std::string> reach_proxy(EventLoop& loop, std::string_view setting, std::string_view text) {
  const auto url = http::parse_proxy(text);
  if (!url) return url.error().during(setting);
  http::Connection connection(loop);
  connection.limit_to(kPatience);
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

}  // namespace

Findings check_network(const daemon::Settings& settings) {
  EventLoop loop;
  return check_proxies(loop, settings.worker.network);
}

}  // namespace stoker::cli::doctor
