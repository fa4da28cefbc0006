#pragma once

#include <optional>

#include "common/http/network_settings.hpp"
#include "common/http/url.hpp"

namespace stoker::http {

// "host:port" means http://host:port.
Result<Url> parse_proxy(std::string_view text);

// Nothing for a direct connection, which this machine's own addresses always get. `no_proxy` lists
// "*", names, which cover their subdomains, addresses, and ranges such as 10.0.0.0/8. A name or an
// address may have a port.
Result<std::optional<Url>> proxy_for(const Url& server, const NetworkSettings& settings);

}  // namespace stoker::http
