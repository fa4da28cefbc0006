#include "agent/daemon/api/access_control.hpp"

#include "agent/daemon/api/page_files.hpp"
#include "common/crypto/crypto.hpp"
#include "common/http/url.hpp"

namespace stoker::daemon {
namespace {

constexpr int kFound = 302;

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
  auto content = find_page_file(name);
  if (!content) return refusal(http::kNotFound, input_error("the page has no such file"));
  const StringMap types{{"html", "text/html"},
                        {"css", "text/css"},
                        {"js", "text/javascript"},
                        {"svg", "image/svg+xml"}};
  return {http::kOk, types.get(name.substr(name.rfind('.') + 1)) + "; charset=utf-8",
          std::move(*content)};
}

bool is_ip_address(std::string_view host) {
  return contains(host, ":") || host.find_first_not_of("0123456789.") == std::string_view::npos;
}

http::Response stale_address() {
  auto response = page_file("stale.html");
  response.status = http::kUnauthorized;
  return response;
}

http::Response redirection_to(const std::string& path) {
  return {kFound, "text/plain", "", {{"Location", path}}};
}

// Ends a reply that is under way when the page's address is renewed.
class Viewer final : public http::Caller {
 public:
  Viewer(http::Caller& caller, const PageAddress& page)
      : caller_(caller), page_(page), path_(page.path()) {}

  [[nodiscard]] bool is_welcome() const { return path_ == page_.path(); }

  Task<Result<std::string_view>> read() override { return caller_.read(); }
  Task<bool> begin(const http::Response& head, std::uint64_t length) override {
    return caller_.begin(head, length);
  }
  Task<bool> write(std::string_view bytes) override {
    if (!is_welcome()) co_return false;
    co_return co_await caller_.write(bytes);
  }
  void when_client_leaves(std::function<void()> wake) override {
    caller_.when_client_leaves(std::move(wake));
  }

 private:
  http::Caller& caller_;
  const PageAddress& page_;
  std::string path_;
};

}  // namespace

// A foreign site can make its own name lead here, but not an address. Any port will do, for
// tunnels.
bool AccessControl::is_addressed_to_us(const http::Request& request) const {
  const auto& authority = request.headers.get("Host");
  const auto url = http::Url::parse("http://" + authority);
  if (!url || !(url->host == "localhost" || is_ip_address(url->host) ||
                equals_ignoring_case(url->host, page_.host())))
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
  const auto path = std::string_view(request.target).substr(0, request.target.find('?'));
  const auto page = page_.path();
  const auto start = path.substr(0, page.size());
  if (secrets_equal(start, page) || secrets_equal(start, page_.path_with_pass())) {
    auto response = co_await answer_viewer(request, caller);
    co_return guarded(std::move(response));
  }
  if (request.method == "GET") {
    if (secrets_equal(concat(path, "/"), page)) co_return guarded(redirection_to(page));
    if (path == "/style.css" || path == "/icon.svg") co_return guarded(page_file(path.substr(1)));
    // A link to a plain log or an artifact is opened by a browser too.
    if (path == "/" ||
        (path.starts_with("/page") &&
         (!contains(path, "/v1/") || contains(request.headers.get("Accept"), "text/html"))))
      co_return guarded(stale_address());
  }
  const bool is_owner =
      secrets_equal(request.headers.get("Authorization"), concat("Bearer ", token_));
  const auto access = is_owner ? Access::owner : Access::anyone;
  auto response = co_await api_.answer(request, access, caller);
  co_return guarded(std::move(response));
}

Task<http::Response> AccessControl::answer_viewer(http::Request request, http::Caller& caller) {
  request.target.erase(0, page_.path().size() - 1);
  if (request.method == "GET" && !request.target.starts_with("/v1/"))
    co_return page_file(std::string_view(request.target).substr(1, request.target.find('?') - 1));
  Viewer viewer(caller, page_);
  auto response = co_await api_.answer(request, Access::viewer, viewer);
  if (viewer.is_welcome()) co_return response;
  co_return refusal(http::kUnauthorized, input_error("the page's address has been renewed",
                                                     "\"stoker page\" prints the new one."));
}

}  // namespace stoker::daemon
