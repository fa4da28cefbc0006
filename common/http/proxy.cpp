#include "common/http/proxy.hpp"

#include <algorithm>
#include <boost/asio/ip/address.hpp>

#include "common/text/text.hpp"

namespace stoker::http {
namespace {

namespace ip = boost::asio::ip;

// As '0' and '1', so that a range is a prefix. Empty for a name.
std::string bits_of(const std::string& host) {
  boost::system::error_code is_name;
  const auto address = ip::make_address(host, is_name);
  std::string bits;
  const auto append = [&](const auto& bytes) {
    for (const unsigned byte : bytes) {
      for (unsigned mask = 0x80; mask != 0; mask >>= 1) bits += (byte & mask) != 0 ? '1' : '0';
    }
  };
  if (!is_name)
    address.is_v4() ? append(address.to_v4().to_bytes()) : append(address.to_v6().to_bytes());
  return bits;
}

bool covers(std::string_view entry, const Url& server) {
  if (entry == "*") return true;
  const auto range = split_once(entry, "/");
  auto host = range ? range->before : entry;
  const auto colon = host.rfind(':');
  if (colon != std::string_view::npos && (host.find(':') == colon || host[colon - 1] == ']')) {
    if (parse_integer(host.substr(colon + 1)) != server.port) return false;
    host = host.substr(0, colon);
  }
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);

  const auto theirs = bits_of(server.host);
  if (const auto listed = bits_of(std::string(host)); !listed.empty()) {
    const auto length = range ? parse_integer(range->after).value_or(-1) : std::ssize(listed);
    return length >= 0 && listed.size() == theirs.size() &&
           theirs.starts_with(listed.substr(0, static_cast<std::size_t>(length)));
  }
  const auto name = to_lower(host.substr(std::min(host.find_first_not_of("*."), host.size())));
  return theirs.empty() && !name.empty() && concat(".", server.host).ends_with("." + name);
}

}  // namespace

Result<Url> parse_proxy(std::string_view text) {
  auto url = Url::parse(contains(text, "://") ? std::string(text) : concat("http://", text));
  if (url && url->scheme == "http") return url;
  return input_error(url ? "a proxy that itself speaks TLS is not supported" : url.error().message,
                     "Write http://HOST:PORT or http://USER:PASSWORD@HOST:PORT.");
}

Result<std::optional<Url>> proxy_for(const Url& server, const NetworkSettings& settings) {
  const auto& proxy = server.is_secure() ? settings.https_proxy : settings.http_proxy;
  const auto direct = replace_all(concat("127.0.0.0/8,::1,", settings.no_proxy), " ", ",");
  if (proxy.empty() || server.host == "localhost" ||
      std::ranges::any_of(split(direct, ','), [&](auto entry) { return covers(entry, server); })) {
    return std::optional<Url>();
  }
  auto url = parse_proxy(proxy);
  if (!url) return url.error().during(server.is_secure() ? "https_proxy" : "http_proxy");
  return std::optional(std::move(*url));
}

}  // namespace stoker::http
