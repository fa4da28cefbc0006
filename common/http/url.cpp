#include "common/http/url.hpp"

#include <algorithm>
#include <boost/url/encode.hpp>
#include <boost/url/grammar/lut_chars.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "common/text/text.hpp"

namespace stoker::http {
namespace {

namespace urls = boost::urls;
using CharacterSet = urls::grammar::lut_chars;

constexpr CharacterSet kInHostName = urls::unreserved_chars - '~';
constexpr CharacterSet kInAuthority = urls::unreserved_chars + ':' - '.';
constexpr CharacterSet kOutsideAuthority = urls::unreserved_chars + ":/?+";
constexpr CharacterSet kInRequestLine = urls::unreserved_chars + "!\"$&'()*+,/:;<=>?@[\\]^`{|}";

std::uint16_t usual_port(const Url& url) {
  return url.is_secure() ? 443 : 80;
}

// Boost.URL refuses brackets and a stray % in a query, ends a password at its first @, and in 1.81
// ends the host of 10.0.0.1.example.com after the address. So all but the delimiters and an IPv6
// address is escaped once more, and decoding a part gives back what was written.
std::string escaped_for_parsing(std::string_view text) {
  text = text.substr(0, text.find('#'));
  const auto slash = text.find_first_of("/?");
  const bool has_authority = slash != std::string_view::npos &&
                             text.substr(slash).starts_with("//") &&
                             (slash == 0 || text[slash - 1] == ':');
  if (!has_authority) return urls::encode(text, kOutsideAuthority);

  auto escaped = std::string(text.substr(0, slash + 2));
  text.remove_prefix(escaped.size());
  auto authority = text.substr(0, text.find_first_of("/?"));
  text.remove_prefix(authority.size());
  if (const auto at = authority.rfind('@'); at != std::string_view::npos) {
    escaped += urls::encode(authority.substr(0, at), kInAuthority) + '@';
    authority.remove_prefix(at + 1);
  }
  escaped +=
      authority.starts_with('[') ? std::string(authority) : urls::encode(authority, kInAuthority);
  return concat(escaped, urls::encode(text, kOutsideAuthority));
}

std::string decoded(urls::pct_string_view text) {
  urls::encoding_opts options;
  options.space_as_plus = false;
  return text.decode(options);
}

// A space or a line ending would break out of it. What is already escaped stays so.
std::string for_request_line(std::string_view target) {
  Strings pieces;
  for (const auto piece : split(target, '%')) pieces.push_back(urls::encode(piece, kInRequestLine));
  return join(pieces, "%");
}

Result<Url> from_parsed(const urls::url_view& parsed) {
  Url url{.scheme = to_lower(parsed.scheme()),
          .host = to_lower(decoded(parsed.encoded_host_address()))};
  if (parsed.host_type() != urls::host_type::ipv6 &&
      (url.host.empty() || parsed.host_type() == urls::host_type::ipvfuture ||
       !std::ranges::all_of(url.host, kInHostName)))
    return input_error("the URL has no valid host name");

  const auto port = parsed.port().empty() ? usual_port(url) : parse_integer(parsed.port());
  if (!port || *port < 1 || *port > UINT16_MAX) return input_error("the URL has no valid port");
  url.port = static_cast<std::uint16_t>(*port);

  if (parsed.has_userinfo()) {
    url.credentials = concat(percent_decode(decoded(parsed.encoded_user())), ":",
                             percent_decode(decoded(parsed.encoded_password())));
  }
  url.target = for_request_line(
      concat(parsed.encoded_path().empty() ? "/" : "", decoded(parsed.encoded_path()),
             parsed.has_query() ? "?" : "", decoded(parsed.encoded_query())));
  return url;
}

}  // namespace

Result<Url> Url::parse(std::string_view text) {
  const auto escaped = escaped_for_parsing(trim(text));
  const auto name = to_lower(split_once(escaped, "://").value_or(Halves()).before);
  if (name != "https" && name != "http" && name != "wss" && name != "ws")
    return input_error("the URL does not start with https:// or http://");
  const auto parsed = urls::parse_uri(escaped);
  // Boost 1.81 takes whatever follows a port or a host for the path, as the x of "a:80x".
  if (!parsed || !(parsed->encoded_path().empty() || parsed->is_path_absolute()))
    return input_error("the URL has no valid host name and port");
  return from_parsed(*parsed);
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

// Not urls::resolve(), which would normalise a path that may be signed.
Result<Url> Url::follow(std::string_view location) const {
  const auto escaped = escaped_for_parsing(location);
  const auto relative = urls::parse_relative_ref(escaped);
  if (!relative) return parse(location);
  if (relative->has_authority()) return parse(concat(scheme, ":", location));
  if (relative->is_path_absolute()) return parse(concat(origin(), location));
  const auto path = target.substr(0, target.find('?'));
  const auto kept = relative->encoded_path().empty() ? path : path.substr(0, path.rfind('/') + 1);
  return parse(concat(origin(), kept, location));
}

std::string below(std::string_view base, std::string_view path) {
  return concat(base, base.ends_with('/') ? "" : "/", path);
}

std::string percent_encode(std::string_view text) {
  return urls::encode(text, urls::unreserved_chars);
}

// Text with a % that starts no escape, such as a password, was not encoded, and stays as it is.
std::string percent_decode(std::string_view text) {
  const auto encoded = urls::make_pct_string_view(text);
  return encoded ? decoded(*encoded) : std::string(text);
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
