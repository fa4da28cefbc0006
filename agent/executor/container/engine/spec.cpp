#include "agent/executor/container/engine/spec.hpp"

#include <algorithm>
#include <array>

#include "agent/executor/arguments.hpp"
#include "agent/executor/container/engine/options.hpp"

namespace stoker::executor::containers {
namespace {

// An expression can give a key any kind of value.
Result<> check_kinds(const Value& written) {
  using enum Value::Kind;
  if (written.is(array)) return input_error("it is a list", "Give an image's name or a mapping.");
  for (const auto& [key, kind] : {std::pair{"ports", array},
                                  {"volumes", array},
                                  {"cmd", array},
                                  {"env", object},
                                  {"credentials", object}}) {
    const auto& value = written[key];
    if (value.truthy() && !value.is(kind)) {
      return input_error(concat('"', key, "\" is ", value.kind_name()),
                         kind == array ? "Make it a list." : "Make it a mapping.");
    }
  }
  return success();
}

Result<std::optional<Spec>> read_spec(const Value& written, const Permissions& allowed) {
  STOKER_TRY(check_kinds(written));
  const auto named = (written.is_primitive() ? written : written["image"]).to_string();
  if (trim(named).empty()) return std::optional<Spec>();
  STOKER_LET(image, image_named(trim(named)));
  const auto& login = written["credentials"];
  Spec spec{.image = image,
            .login = {login["username"].to_string(), login["password"].to_string()},
            .entrypoint = written["entrypoint"].to_string(),
            .command = split_arguments(written["command"].to_string())};

  for (const auto& word : written["cmd"].items()) spec.command.push_back(word.to_string());
  for (const auto& port : written["ports"].items()) {
    if (port.truthy()) spec.options.push_back("--publish=" + port.to_string());
  }
  for (const auto& volume : written["volumes"].items()) {
    if (volume.truthy()) STOKER_TRY(add_volume(spec, volume.to_string(), allowed));
  }
  STOKER_TRY(add_options(spec, written["options"].to_string(), allowed));
  for (const auto& [name, value] : written["env"].members())
    spec.environment.set(name, value.to_string());
  return std::optional(std::move(spec));
}

}  // namespace

Result<std::string> image_named(std::string_view text) {
  constexpr std::string_view kScheme = "docker://";
  if (text.starts_with(kScheme)) text.remove_prefix(kScheme.size());
  const auto is_plain = [](char c) { return is_letter(c) || is_digit(c); };
  const auto fits = [&](char c) { return is_plain(c) || contains("._-/:@", {&c, 1}); };
  // Podman reads an image from a file with these.
  const auto has_transport = [&](std::string_view name) {
    return text.starts_with(concat(name, ":"));
  };
  constexpr std::array kTransports{
      "dir", "oci",     "oci-archive", "docker-archive", "docker-daemon", "containers-storage",
      "sif", "tarball", "ostree"};
  if (std::ranges::none_of(kTransports, has_transport) && !text.empty() && is_plain(text.front()) &&
      std::ranges::all_of(text, fits) && !contains(text, ":/") && !contains(text, ":."))
    return std::string(text);
  return input_error(concat('"', text, "\" is not an image's name"),
                     "Write one such as debian:12 or HOST/OWNER/NAME:TAG.");
}

Result<Plan> read_plan(const Value& container, const Value& services, const Permissions& allowed) {
  auto job = read_spec(container, allowed);
  if (!job) return job.error().during("The job's container cannot be used");
  if (services.truthy() && !services.is(Value::Kind::object))
    return input_error(concat("\"services\" is ", services.kind_name()), "Make it a mapping.");

  Plan plan{std::move(*job)};
  for (const auto& [id, written] : services.members()) {
    auto service = read_spec(written, allowed);
    if (!service) return service.error().during(concat("The service ", id, " cannot be used"));
    if (*service) plan.services.emplace_back(std::move(**service)).id = id;
  }
  return plan;
}

}  // namespace stoker::executor::containers
