#include "agent/daemon/api/access_control.hpp"

#include "agent/daemon/api/page_files.hpp"
#include "common/crypto/crypto.hpp"
#include "common/http/url.hpp"

namespace stoker::daemon {
namespace {

constexpr std::size_t kPageTokenLength = 32;

// Even if a job's text were ever taken for markup, it could run nothing and send nothing away.
http::Response guarded(http::Response response) {
  response.headers.set_all(
      {{"Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src "
        "'self'; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"},
       {"Referrer-Policy", "no-referrer"},
       {"X-Content-Type-Options", "nosniff"},
       {"Cache-Control", "no-store"}});
  return response;
}

http::Response page_file(std::string_view name) {
  if (name.empty()) name = "index.html";
  const auto content = find_page_file(name);
  if (!content) return refusal(http::kNotFound, input_error("the page has no such file"));
  const StringMap types{{"html", "text/html"},
                        {"css", "text/css"},
                        {"js", "text/javascript"},
                        {"svg", "image/svg+xml"}};
  return {http::kOk, types.get(name.substr(name.rfind('.') + 1)) + "; charset=utf-8",
          std::string(*content)};
}

bool is_ip_address(std::string_view host) {
  return contains(host, ":") || host.find_first_not_of("0123456789.") == std::string_view::npos;
}

}  // namespace

std::string page_path_for(std::string_view token) {
  return concat("/page/", sha256_hex(concat("page ", token)).substr(0, kPageTokenLength), "/");
}

// A foreign site can make its own name lead here, but not an address. Any port will do, for
// tunnels.
bool AccessControl::is_addressed_to_us(const http::Request& request) const {
  const auto& authority = request.headers.get("Host");
  const auto url = http::Url::parse("http://" + authority);
  if (!url || !(url->host == "localhost" || is_ip_address(url->host) ||
                equals_ignoring_case(url->host, host_)))
    return false;
  const auto* origin = request.headers.find("Origin");
  return origin == nullptr || *origin == "http://" + authority || *origin == "https://" + authority;
}

Task<http::Response> AccessControl::handle(const http::Request& request, http::Caller& caller) {
  if (!is_addressed_to_us(request)) {
    co_return refusal(http::kForbidden,
                      input_error("the request is for another host, or from another origin",
                                  "Use 127.0.0.1, or name the host in the setting control_host."));
  }
  auto inner = request;
  auto access = Access::anyone;
  const auto page = page_path_for(token_);
  if (secrets_equal(std::string_view(request.target).substr(0, page.size()), page)) {
    access = Access::viewer;
    inner.target.erase(0, page.size() - 1);
    if (request.method == "GET" && !inner.target.starts_with("/v1/"))
      co_return guarded(
          page_file(std::string_view(inner.target).substr(1, inner.target.find('?') - 1)));
  } else if (secrets_equal(request.headers.get("Authorization"), concat("Bearer ", token_))) {
    access = Access::owner;
  }
  auto response = co_await api_.answer(inner, access, caller);
  co_return guarded(std::move(response));
}

}  // namespace stoker::daemon
