#include "agent/executor/container/engine/registry.hpp"

#include <algorithm>

#include "agent/expression/json_text.hpp"
#include "common/crypto/crypto.hpp"

namespace stoker::executor::containers {
namespace {

constexpr std::string_view kHub = "docker.io";

std::string registry_of(std::string_view image) {
  const auto whole = qualified(image);
  return to_lower(whole.substr(0, whole.find('/')));
}

}  // namespace

std::string qualified(std::string_view image) {
  const auto first = split_once(image, "/").value_or(Halves()).before;
  const bool is_host = first == "localhost" || first.find_first_of(".:") != std::string_view::npos;
  return is_host ? std::string(image) : concat(kHub, "/", image);
}

Login login_for(const Spec& spec, const Value& github) {
  const auto registry = registry_of(spec.image);
  const bool is_githubs = registry == "ghcr.io" || registry == "docker.pkg.github.com";
  if (!spec.login.username.empty() || !spec.login.password.empty() || !is_githubs ||
      github["server_url"].to_string() != "https://github.com")
    return spec.login;
  return {github["actor"].to_string(), github["token"].to_string()};
}

std::string login_file(std::string_view image, const Login& login) {
  auto key = registry_of(image);
  if (key == kHub || key == concat("index.", kHub)) key = concat("https://index.", kHub, "/v1/");
  const Object entry{{"auth", to_base64(concat(login.username, ":", login.password))}};
  return expression::to_json_text(Object{{"auths", Object{{key, entry}}}});
}

bool is_final_refusal(std::string_view complaint) {
  const auto text = to_lower(complaint);
  return std::ranges::any_of(
      std::array{"unauthorized", "denied", "no basic auth", "not found", "manifest unknown",
                 "name unknown", "invalid reference", "must be lowercase", "\" took over "},
      [&](const char* sign) { return contains(text, sign); });
}

}  // namespace stoker::executor::containers
