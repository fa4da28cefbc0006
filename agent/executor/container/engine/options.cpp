#include "agent/executor/container/engine/options.hpp"

#include <algorithm>

#include "agent/executor/arguments.hpp"
#include "platform/files.hpp"

namespace stoker::executor::containers {
namespace {

// What is listed nowhere counts as privileged, since engines keep gaining options.
constexpr std::string_view kSwitches =
    "--init --interactive --no-healthcheck --publish-all --read-only --rm --tty -P -i -it -t -ti";
constexpr std::string_view kWithValue =
    "--add-host --cap-drop --cpu-period --cpu-quota --cpu-shares --cpus --cpuset-cpus "
    "--cpuset-mems --dns --dns-option --dns-search --domainname --entrypoint --env --expose --gpus "
    "--group-add --health-cmd --health-interval --health-retries --health-start-interval "
    "--health-start-period --health-timeout --hostname --label --memory --memory-reservation "
    "--memory-swap --mount --name --network-alias --pids-limit --platform --publish --restart "
    "--shm-size --stop-signal --stop-timeout --tmpfs --ulimit --user --volume --workdir";
constexpr std::string_view kModes = "ro rw z Z cached consistent delegated nocopy";

bool is_listed(std::string_view word, std::string_view list) {
  return std::ranges::count(split(list, ' '), word) > 0;
}

struct Option {
  std::string name;
  std::optional<std::string> value;
};

// From "--name", "--name=value", "-n", "-nvalue" or "-n=value".
Option option_in(std::string_view word) {
  for (const std::string_view name : {"cpu-shares", "env", "hostname", "label", "memory", "publish",
                                      "user", "volume", "workdir"}) {
    if (!word.starts_with(concat('-', name.front()))) continue;
    if (word.size() == 2) return {concat("--", name)};
    return {concat("--", name), std::string(word.substr(word[2] == '=' ? 3 : 2))};
  }
  if (const auto halves = split_once(word, "="))
    return {std::string(halves->before), std::string(halves->after)};
  return {std::string(word)};
}

Error needs_privileges(std::string_view what) {
  return input_error(concat(what, " could give it rights on the runner's machine"),
                     "Remove it, or have the runner's operator set container_privileged.");
}

Error not_listed(std::string_view source) {
  return input_error(concat("the volume ", source, " is outside the job's own folders"),
                     "Remove it, or have the runner's operator list it in container_volumes.");
}

// The engine may be root, and follow a link that we cannot, or cannot even see.
bool is_free_of_links(const Path& path) {
  for (auto part = path; part.has_relative_path(); part = part.parent_path()) {
    std::error_code ignored;
    const auto type = std::filesystem::symlink_status(part, ignored).type();
    if (type == std::filesystem::file_type::symlink || type == std::filesystem::file_type::none)
      return false;
  }
  return true;
}

Result<Volume> volume_from(std::string_view source, const Permissions& allowed) {
  using enum Volume::Kind;
  const auto& listed = allowed.settings.allowed_volumes;
  if (source.empty()) return Volume();
  if (!contains(source, "/") && !source.starts_with('.'))
    return Volume{std::ranges::count(listed, source) > 0 ? kept : of_job, std::string(source)};

  const bool is_socket = source == kEngineSocket || source == "/run/docker.sock";
  if (is_socket && allowed.settings.shares_engine_socket) return Volume{engine_socket};
  // The engine is given the path that was checked, with no link left in it.
  const auto path = platform::resolve(allowed.workspace / source);
  const auto holds_it = [&](const Path& root) {
    return root.is_absolute() && platform::is_inside(path, platform::resolve(root));
  };
  if (contains(path.string(), ":"))
    return input_error(concat("the volume ", path.string(), " has a colon in its path"));
  const bool is_own = std::ranges::any_of(allowed.own_folders, holds_it);
  // One of the job's containers could put a link in its place before the next mounts it.
  if (is_own && allowed.settings.is_required)
    return input_error(
        concat("with require_job_container, the job's own ", source, " cannot be a volume"),
        "Use a named volume.");
  if ((is_own || std::ranges::any_of(listed, holds_it)) && is_free_of_links(path))
    return Volume{folder, path.string()};
  if (!is_socket) return not_listed(source);
  return input_error("this runner does not share the engine's socket",
                     "Remove the volume, or have the runner's operator set container_socket.");
}

// Gives a --mount in the form of a --volume, if it has one.
std::optional<std::string> as_volume(std::string_view mount) {
  std::string_view source;
  std::string_view target;
  std::string_view mode;
  for (const auto field : split(mount, ',')) {
    const auto [key, value] = split_once(field, "=").value_or(Halves{field, "true"});
    if (is_listed(key, "source src")) {
      source = value;
    } else if (is_listed(key, "target destination dst")) {
      target = value;
    } else if (is_listed(key, "readonly ro")) {
      mode = value == "false" || value == "0" ? "" : ":ro";
    } else if (!is_listed(field, "type=bind type=volume")) {
      return std::nullopt;
    }
  }
  return concat(source, source.empty() ? "" : ":", target, mode);
}

Result<> add_known(Spec& spec, const std::string& name, const std::string& value,
                   const Permissions& allowed) {
  if (name == "--volume") return add_volume(spec, value, allowed);
  if (name == "--mount") {
    if (const auto volume = as_volume(value)) return add_volume(spec, *volume, allowed);
    if (!allowed.settings.allows_privileged) return needs_privileges("the mount " + value);
  }
  if (name == "--env") {
    // With a name alone, the engine would hand over the runner's own variable.
    if (const auto pair = split_once(value, "="))
      spec.environment.set(pair->before, std::string(pair->after));
    return success();
  }
  if (name == "--platform") spec.platform = value;
  spec.options.push_back(concat(name, "=", value));
  return success();
}

}  // namespace

Result<> add_volume(Spec& spec, std::string_view text, const Permissions& allowed) {
  const auto parts = split(text, ':');
  const bool has_source = parts.size() > 1;
  const auto target = text.substr(has_source ? parts[0].size() + 1 : 0);
  if (parts.size() > 3 || !target.starts_with('/')) {
    return input_error(concat('"', text, "\" is not a volume"),
                       "Write /TARGET, SOURCE:/TARGET or SOURCE:/TARGET:ro.");
  }
  if (parts.size() == 3 && !allowed.settings.allows_privileged) {
    for (const auto mode : split(parts[2], ',')) {
      if (!is_listed(mode, kModes)) return needs_privileges(concat("the volume mode ", mode));
    }
  }
  STOKER_LET(volume, volume_from(has_source ? parts[0] : "", allowed));
  volume.target = target;
  spec.volumes.push_back(std::move(volume));
  return success();
}

Result<> add_options(Spec& spec, std::string_view text, const Permissions& allowed) {
  const auto words = split_arguments(text);
  bool may_be_value = false;
  for (auto word = words.begin(); word != words.end(); ++word) {
    auto [name, value] = option_in(*word);
    const bool follows_unknown = std::exchange(may_be_value, false);
    if (is_listed(name, kWithValue)) {
      if (!value && ++word == words.end())
        return input_error(concat("the option ", name, " lacks its value"), "Add one.");
      STOKER_TRY(add_known(spec, name, value.value_or(*word), allowed));
      continue;
    }
    if (!name.starts_with('-') && !follows_unknown) {
      return input_error(concat('"', *word, "\" among its options is not an option"),
                         "Put double quotes around a value that has spaces.");
    }
    if (name.starts_with('-') && !is_listed(name, kSwitches)) {
      if (!allowed.settings.allows_privileged) return needs_privileges("the option " + name);
      may_be_value = !value;
      spec.has_own_network = spec.has_own_network || is_listed(name, "--net --network");
    }
    spec.options.push_back(*word);
  }
  return success();
}

}  // namespace stoker::executor::containers
