#include "common/http/url.hpp"

#include <algorithm>
#include <charconv>

#include "common/crypto/crypto.hpp"
#include "common/text/text.hpp"

namespace stoker::http {
namespace {

std::uint16_t usual_port(const Url& url) {
  return url.is_secure() ? 443 : 80;
}

Result<> read_host_and_port(std::string_view text, Url& url) {
  const bool bracketed = text.starts_with('[');
  const auto halves = split_once(text.substr(bracketed ? 1 : 0), bracketed ? "]" : ":");
  auto port = halves ? halves->after : "";
  if (bracketed && port.starts_with(':')) port.remove_prefix(1);
  url.host = to_lower(halves ? halves->before : text);
  const auto allowed = [&](char c) {
    return is_letter(c) || is_digit(c) || contains(bracketed ? ":.%" : "-._", {&c, 1});
  };
  if (url.host.empty() || !std::ranges::all_of(url.host, allowed))
    return input_error("the URL has no valid host name");
  const auto number = port.empty() ? usual_port(url) : parse_integer(port).value_or(0);
  if (number < 1 || number > UINT16_MAX) return input_error("the URL has no valid port");
  url.port = static_cast<std::uint16_t>(number);
  return success();
}

// A space or a line ending would break out of the request line.
std::string without_raw_bytes(std::string_view target) {
  std::string safe;
  for (const char& c : target) {
    const auto byte = static_cast<unsigned char>(c);
    safe += byte <= ' ' || byte >= 0x7F ? percent_encode({&c, 1}) : std::string(1, c);
  }
  return safe;
}

}  // namespace

Result<Url> Url::parse(std::string_view text) {
  const auto halves = split_once(trim(text), "://");
  Url url{.scheme = to_lower(halves ? halves->before : "")};
  if (!url.is_secure() && url.scheme != "http" && url.scheme != "ws")
    return input_error("the URL does not start with https:// or http://");

  auto authority = halves->after.substr(0, halves->after.find_first_of("/?#"));
  const auto rest = halves->after.substr(authority.size());
  url.target =
      concat(rest.starts_with('/') ? "" : "/", without_raw_bytes(rest.substr(0, rest.find('#'))));
  if (const auto at = authority.rfind('@'); at != std::string_view::npos) {
    url.credentials = percent_decode(authority.substr(0, at));
    if (!contains(authority.substr(0, at), ":")) url.credentials += ':';
    authority.remove_prefix(at + 1);
  }
  STOKER_TRY(read_host_and_port(authority, url));
  return url;
}

std::string Url::host_and_port() const {
  return contains(host, ":") ? concat("[", host, "]:", port) : concat(host, ":", port);
}

std::string Url::authority() const {
  const auto whole = host_and_port();
  return port == usual_port(*this) ? whole.substr(0, whole.rfind(':')) : whole;
}

std::string Url::origin() const {
  return concat(scheme, "://", authority());
}

Result<Url> Url::follow(std::string_view location) const {
  if (location.starts_with("//")) return parse(concat(scheme, ":", location));
  if (location.starts_with('/')) return parse(concat(origin(), location));
  if (location.find(':') < location.find_first_of("/?")) return parse(location);
  const auto path = target.substr(0, target.find('?'));
  return parse(concat(
      origin(), location.starts_with('?') ? path : path.substr(0, path.rfind('/') + 1), location));
}

std::string below(std::string_view base, std::string_view path) {
  return concat(base, base.ends_with('/') ? "" : "/", path);
}

std::string percent_encode(std::string_view text) {
  std::string out;
  for (const char c : text) {
    if (is_letter(c) || is_digit(c) || contains("-._~", {&c, 1})) {
      out += c;
    } else {
      out.append("%").append(to_upper(to_hex({&c, 1})));
    }
  }
  return out;
}

std::string percent_decode(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    unsigned char byte = 0;
    const bool escaped = text.size() >= 3 && text.front() == '%' &&
                         std::from_chars(&text[1], &text[1] + 2, byte, 16).ptr == &text[1] + 2;
    out += escaped ? static_cast<char>(byte) : text.front();
    text.remove_prefix(escaped ? 3 : 1);
  }
  return out;
}

Target Target::parse(std::string_view text) {
  const auto halves = split_once(text, "?").value_or(Halves{text, {}});
  Target target;
  for (const auto segment : split(halves.before, '/')) {
    if (!segment.empty()) target.segments.push_back(percent_decode(segment));
  }
  for (const auto entry : split(halves.after, '&')) {
    if (const auto pair = split_once(entry, "="))
      target.query.set(percent_decode(pair->before), percent_decode(pair->after));
  }
  return target;
}

}  // namespace stoker::http
