#include "service/instance.hpp"

#include <algorithm>

#include "common/text/text.hpp"

namespace stoker::service {

Result<Instance> Instance::named(std::string name, Owner owner) {
  constexpr std::size_t kLongestName = 64;
  const auto allowed = [](char c) { return is_letter(c) || is_digit(c) || c == '-' || c == '_'; };
  if (name.size() <= kLongestName && std::ranges::all_of(name, allowed))
    return Instance(std::move(name), owner);
  return input_error(concat("an instance cannot be named \"", name, '"'),
                     "Use up to 64 letters, digits, hyphens and underscores.");
}

std::string Instance::service_name() const {
  return name_.empty() ? "stoker" : concat("stoker-", name_);
}

std::string Instance::command(std::string_view verb) const {
  return concat("\"stoker service ", verb, is_users() ? " --user" : "",
                name_.empty() ? "" : " --instance ", name_, '"');
}

Error Instance::not_installed() const {
  return machine_error(concat("the service ", service_name(), " is not installed"),
                       concat("Run ", command("install"), " first."));
}

}  // namespace stoker::service
