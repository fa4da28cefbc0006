// What the settings are. settings_sources.cpp says where their values come from.
#include "agent/settings/settings.hpp"

#include <algorithm>
#include <array>

#include "agent/diagnosis/rules.hpp"
#include "agent/fetch/tools/version_spec.hpp"
#include "agent/job/action_reference.hpp"
#include "agent/queue/github/protocol.hpp"
#include "agent/settings/setting_values.hpp"
#include "common/http/proxy.hpp"
#include "common/log.hpp"
#include "common/text/suggestion.hpp"
#include "common/text/unicode.hpp"
#include "common/yaml.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"

namespace stoker::daemon {
namespace {

template <Duration WorkerSettings::* kMember>
Result<> apply_duration(Settings& settings, std::string_view text, const Path& /*base*/) {
  return read_duration(settings.worker.*kMember, text);
}

template <std::string WorkerSettings::* kMember, auto kRead>
Result<> apply_path(Settings& settings, std::string_view text, const Path& base) {
  STOKER_TRY(refuse_tilde(text));
  return kRead(settings.worker.*kMember, text, base);
}

template <store::Limit store::Limits::* kKind>
Result<> apply_retention(Settings& settings, std::string_view text, const Path& /*base*/) {
  return read_duration((settings.store.*kKind).retention, text);
}

template <store::Limit store::Limits::* kKind>
Result<> apply_store_size(Settings& settings, std::string_view text, const Path& /*base*/) {
  return read_size((settings.store.*kKind).size, text);
}

Result<> apply_name(Settings& settings, std::string_view text, const Path& /*base*/) {
  settings.worker.runner_name = text.empty() ? platform::host_name() : std::string(text);
  return success();
}

Result<> apply_slots(Settings& settings, std::string_view text, const Path& /*base*/) {
  constexpr int kMostSlots = 1024;
  return text.empty() ? success() : read_number(settings.slots, text, 1, kMostSlots);
}

Result<> apply_port(Settings& settings, std::string_view text, const Path& /*base*/) {
  return read_number(settings.control_port, text, 0, UINT16_MAX);
}

Result<> apply_control_host(Settings& settings, std::string_view text, const Path& /*base*/) {
  settings.control_host = to_lower(trim(text));
  const auto url = http::Url::parse("http://" + settings.control_host);
  if (text.empty() || (url && url->host == settings.control_host)) return success();
  return input_error(concat('"', text, "\" is not a host's name"),
                     "Write the name or IPv4 address alone, without a port.");
}

template <Duration Settings::* kMember>
Result<> apply_daemons_duration(Settings& settings, std::string_view text, const Path& /*base*/) {
  return read_duration(settings.*kMember, text);
}

template <std::uint64_t Settings::* kMember>
Result<> apply_daemons_size(Settings& settings, std::string_view text, const Path& /*base*/) {
  return read_size(settings.*kMember, text);
}

Result<> apply_job_user(Settings& settings, std::string_view text, const Path& /*base*/) {
  settings.job_user = trim(text);
  return success();
}

// A list with nothing in it would allow all, which is not what its writer meant.
template <Strings Settings::* kMember>
Result<> apply_allow_list(Settings& settings, std::string_view text, const Path& /*base*/) {
  constexpr bool kIsOfEvents = kMember == &Settings::allowed_events;
  if (text.empty()) return success();
  for (const auto written : split(text, ',')) {
    const auto entry = std::string(trim(written));
    const bool is_sound =
        kIsOfEvents
            ? !entry.empty() &&
                  std::ranges::all_of(entry, [](char c) { return is_letter(c) || c == '_'; })
            : is_repository_name(entry.ends_with("/*") ? entry.substr(0, entry.size() - 1) + "any"
                                                       : entry);
    if (!is_sound) {
      return input_error(concat('"', entry, "\" cannot be on this list"),
                         kIsOfEvents ? "Write one such as push, schedule."
                                     : "Write one such as octo/app, tools/*.");
    }
    (settings.*kMember).push_back(entry);
  }
  return success();
}

Result<> apply_protocol_version(Settings& settings, std::string_view text, const Path& /*base*/) {
  text = trim(text);
  settings.protocol_version = text.substr(text.starts_with('v') ? 1 : 0);
  if (fetch::parse_version(settings.protocol_version).value_or(fetch::Version()).size() == 3)
    return success();
  return input_error(concat('"', text, "\" is not a version of actions/runner"),
                     concat("Write one such as ", queue::github::kProtocolVersion, "."));
}

template <bool WorkerSettings::* kMember>
Result<> apply_switch(Settings& settings, std::string_view text, const Path& /*base*/) {
  return read_switch(settings.worker.*kMember, text);
}

template <std::uint64_t WorkerSettings::* kMember>
Result<> apply_size(Settings& settings, std::string_view text, const Path& /*base*/) {
  return read_size(settings.worker.*kMember, text);
}

template <std::string WorkerSettings::* kMember>
Result<> apply_download_url(Settings& settings, std::string_view text, const Path& /*base*/) {
  if (text == "none") return success();
  if (const auto url = http::Url::parse(text); !url)
    return url.error().advising("Write https://host/path, or none.");
  settings.worker.*kMember = text;
  return success();
}

Result<> apply_workspace_policy(Settings& settings, std::string_view text, const Path& /*base*/) {
  const auto policy = to_lower(trim(text));
  settings.worker.cleans_workspace = policy == "clean";
  if (policy == "clean" || policy == "keep") return success();
  return input_error(concat('"', text, "\" is not a policy"), "Write keep or clean.");
}

// The usual variables reach jobs too, so they only fill in for a setting that is not given.
template <std::string http::NetworkSettings::* kMember>
Result<> apply_proxy(Settings& settings, std::string_view text, const Path& /*base*/) {
  if (text.empty()) return success();
  if (text != "none" && kMember != &http::NetworkSettings::no_proxy)
    STOKER_TRY(http::parse_proxy(text));
  settings.worker.network.*kMember = text == "none" ? "" : text;
  return success();
}

Result<> apply_ca_file(Settings& settings, std::string_view text, const Path& base) {
  if (text.empty()) return success();
  STOKER_TRY(refuse_tilde(text));
  const auto& file = settings.worker.network.ca_file = (base / text).lexically_normal().string();
  if (platform::is_file(file)) return success();
  return input_error(concat("there is no file ", file), "Name a file of certificates in PEM form.");
}

Result<> apply_failure_rules(Settings& settings, std::string_view text, const Path& base) {
  if (text.empty()) return success();
  STOKER_TRY(refuse_tilde(text));
  const auto file = (base / text).lexically_normal();
  STOKER_LET(bytes, platform::read_file(file, yaml::kLargestDocument));
  settings.worker.failure_rules = decode_text(bytes);
  STOKER_TRY(diagnosis::read_rules(settings.worker.failure_rules, file.string()));
  return success();
}

Result<> apply_container_engine(Settings& settings, std::string_view text, const Path& base) {
  STOKER_TRY(refuse_tilde(text));
  auto& engine = settings.worker.containers.engine;
  if (text.empty() || text == "auto") return success();
  const bool is_name = text == "docker" || text == "podman";
  engine = is_name ? std::string(text) : (base / text).lexically_normal().string();
  if (is_name || platform::is_file(engine)) return success();
  return input_error(concat('"', text, "\" is not an engine"),
                     "Write auto, docker, podman, or the path of either.");
}

Result<> apply_container_pull(Settings& settings, std::string_view text, const Path& /*base*/) {
  const Strings policies{"always", "missing", "never"};  // In the order of the enum.
  const auto found = std::ranges::find(policies, to_lower(trim(text)));
  if (found == policies.end())
    return input_error(concat('"', text, "\" is not a policy"), "Write always, missing or never.");
  settings.worker.containers.pull = static_cast<ContainerSettings::Pull>(found - policies.begin());
  return success();
}

Result<> apply_container_timeout(Settings& settings, std::string_view text, const Path& /*base*/) {
  return read_duration(settings.worker.containers.start_timeout, text);
}

template <bool ContainerSettings::* kMember>
Result<> apply_container_switch(Settings& settings, std::string_view text, const Path& /*base*/) {
  return read_switch(settings.worker.containers.*kMember, text);
}

Result<> apply_container_volumes(Settings& settings, std::string_view text, const Path& /*base*/) {
  for (const auto written : split(text, ',')) {
    const auto entry = trim(written);
    if (entry.empty()) continue;
    if (!entry.starts_with('/') && entry.find_first_of("/~*:") != std::string_view::npos) {
      return input_error(concat('"', entry, "\" is neither a whole path nor a volume's name"),
                         "Write a list such as /srv/data, ccache.");
    }
    settings.worker.containers.allowed_volumes.emplace_back(entry);
  }
  return success();
}

Result<> apply_log_level(Settings& settings, std::string_view text, const Path& /*base*/) {
  settings.log_level = to_lower(text);
  const auto levels = log::level_names();
  if (std::ranges::count(levels, settings.log_level) > 0) return success();
  return input_error(concat('"', text, "\" is not a level"), suggest(text, levels));
}

using enum Setting::Reach;

constexpr auto kSettings = std::to_array<Setting>({
    {"name", "NAME", "", "The runner's name (default: the host's)", apply_name},
    {"slots", "N", "", "How many jobs run at once (default: what was registered, or 1)",
     apply_slots},
    {"job_user", "NAME", "", "The account that jobs run as, if the daemon is root", apply_job_user,
     daemon_only},
    {"work_dir", "DIR", "_work", "Where workspaces are kept",
     apply_path<&WorkerSettings::work_directory, read_folder>, daemon_only},
    {"tool_cache", "DIR", "", "Where tools are kept (default: _tool in the work folder)",
     apply_path<&WorkerSettings::tool_cache, read_folder>, every_job,
     "RUNNER_TOOL_CACHE RUNNER_TOOLSDIRECTORY AGENT_TOOLSDIRECTORY agent.ToolsDirectory"},
    {"hook_job_started", "FILE", "", "A script to run before each job",
     apply_path<&WorkerSettings::hook_job_started, read_hook>, every_job,
     "ACTIONS_RUNNER_HOOK_JOB_STARTED"},
    {"hook_job_completed", "FILE", "", "A script to run after each job",
     apply_path<&WorkerSettings::hook_job_completed, read_hook>, every_job,
     "ACTIONS_RUNNER_HOOK_JOB_COMPLETED"},
    {"hook_timeout", "DURATION", "10m", "How long a hook may take, or 0 for no limit",
     apply_duration<&WorkerSettings::hook_timeout>},
    {"cancel_grace", "DURATION", "7.5s", "How long an interrupted step has to end by itself",
     apply_duration<&WorkerSettings::cancel_grace>},
    {"cancel_timeout", "DURATION", "5m", "How long a cancelled job may clean up, or 0 for no limit",
     apply_duration<&WorkerSettings::cancel_timeout>},
    {"allow_detached_processes", "BOOL", "true", "Spare processes that change RUNNER_TRACKING_ID",
     apply_switch<&WorkerSettings::allow_detached_processes>},
    {"no_output_timeout", "DURATION", "0", "How long a step may print nothing, or 0 for no limit",
     apply_duration<&WorkerSettings::no_output_timeout>},
    {"log_size", "SIZE", "2GiB", "How large a job's log may grow, or 0 for no limit",
     apply_size<&WorkerSettings::log_size>},
    {"memory_limit", "SIZE", "0", "How much memory a job may use, or 0 for no limit",
     apply_daemons_size<&Settings::memory_limit>, daemon_only},
    {"free_space_floor", "SIZE", "1GiB", "How much of a disk must be free, but at most 5% of it",
     apply_size<&WorkerSettings::free_space_floor>, daemon_only},
    {"allowed_repositories", "LIST", "", "Whose jobs may come from a server (default: all)",
     apply_allow_list<&Settings::allowed_repositories>, daemon_only},
    {"allowed_events", "LIST", "", "Which events' jobs may come from a server (default: all)",
     apply_allow_list<&Settings::allowed_events>, daemon_only},
    {"history_retention", "DURATION", "30d", "How long jobs and their logs are kept, or 0 for ever",
     apply_daemons_duration<&Settings::history_retention>, daemon_only},
    {"history_size", "SIZE", "10GiB", "How much of those logs is kept, or 0 for no limit",
     apply_daemons_size<&Settings::history_size>, daemon_only},
    {"builtin_actions", "BOOL", "true",
     "Do the work of checkout and the Python and conda actions itself",
     apply_switch<&WorkerSettings::builtin_actions>},
    {"workspace_policy", "POLICY", "keep", "keep a workspace for the next job, or clean it",
     apply_workspace_policy},
    {"cache_dir", "DIR", "",
     "Where mirrors, actions and environments are kept (default: _cache in the work folder)",
     apply_path<&WorkerSettings::cache_directory, read_folder>},
    {"cache_size", "SIZE", "20GiB", "How much is kept there, or 0 for no limit",
     apply_size<&WorkerSettings::cache_size>},
    {"tool_cache_size", "SIZE", "0", "How much is kept in the tool cache, or 0 for no limit",
     apply_size<&WorkerSettings::tool_cache_size>},
    {"conda_refresh", "DURATION", "1d", "How long a solved environment is reused, or 0 for ever",
     apply_duration<&WorkerSettings::conda_refresh>},
    {"node_url", "URL", "https://nodejs.org/dist", "Where Node.js is downloaded from, or none",
     apply_download_url<&WorkerSettings::node_url>},
    {"micromamba_url", "URL",
     "https://github.com/mamba-org/micromamba-releases/releases/latest/download",
     "Where micromamba is downloaded from, or none",
     apply_download_url<&WorkerSettings::micromamba_url>},
    {"python_manifest_url", "URL",
     "https://raw.githubusercontent.com/actions/python-versions/main/versions-manifest.json",
     "The list of GitHub's builds of Python, or none",
     apply_download_url<&WorkerSettings::python_manifest_url>},
    {"container_engine", "ENGINE", "auto", "docker, podman, the path of either, or auto",
     apply_container_engine},
    {"container_pull", "POLICY", "always", "When images are pulled: always, missing or never",
     apply_container_pull},
    {"container_start_timeout", "DURATION", "15m",
     "How long a pull may take, and services to turn healthy, or 0 for no limit",
     apply_container_timeout},
    {"require_job_container", "BOOL", "false", "Refuse jobs that have no container",
     apply_container_switch<&ContainerSettings::is_required>},
    {"container_socket", "BOOL", "false", "Give containers the engine's socket",
     apply_container_switch<&ContainerSettings::shares_engine_socket>},
    {"container_privileged", "BOOL", "false", "Allow --privileged and any other container option",
     apply_container_switch<&ContainerSettings::allows_privileged>},
    {"container_volumes", "LIST", "", "Folders and named volumes that containers may mount",
     apply_container_volumes},
    {"failure_rules", "FILE", "", "More rules for finding the line that explains a failure",
     apply_failure_rules},
    {"drain_timeout", "DURATION", "0",
     "How long draining waits before it cancels, or 0 for no limit",
     apply_daemons_duration<&Settings::drain_timeout>, daemon_only},
    {"artifacts_retention", "DURATION", "90d", "How long an artifact is kept, or 0 for ever",
     apply_retention<&store::Limits::artifacts>},
    {"artifacts_size", "SIZE", "10GiB", "The size of all artifacts, or 0 for no limit",
     apply_store_size<&store::Limits::artifacts>},
    {"saved_caches_retention", "DURATION", "7d",
     "How long a cache that a job saved is kept unused, or 0 for ever",
     apply_retention<&store::Limits::caches>},
    {"saved_caches_size", "SIZE", "10GiB",
     "The size of all caches that jobs saved, or 0 for no limit",
     apply_store_size<&store::Limits::caches>},
    {"idle_timeout", "DURATION", "0", "Stop after this long with no job, or 0 for never",
     apply_daemons_duration<&Settings::idle_timeout>, daemon_only},
    {"protocol_version", "VERSION", queue::github::kProtocolVersion,
     "The version of actions/runner that GitHub is told", apply_protocol_version, daemon_only},
    {"control_port", "PORT", "0", "The control API's port on 127.0.0.1, or 0 for a free one",
     apply_port, daemon_only},
    {"control_host", "NAME", "", "Let other machines reach that port, by this name",
     apply_control_host, daemon_only},
    {"https_proxy", "URL", "", "stoker's own proxy for HTTPS, or none (default: $https_proxy)",
     apply_proxy<&http::NetworkSettings::https_proxy>, daemon_only},
    {"http_proxy", "URL", "", "The same for plain HTTP (default: $http_proxy)",
     apply_proxy<&http::NetworkSettings::http_proxy>, daemon_only},
    {"no_proxy", "LIST", "", "Names, addresses and ranges to reach directly (default: $no_proxy)",
     apply_proxy<&http::NetworkSettings::no_proxy>, daemon_only},
    {"ca_file", "FILE", "", "Root certificates to trust beside the system's", apply_ca_file,
     daemon_only},
    {"log_level", "LEVEL", "info", "debug, info, warning or error", apply_log_level, daemon_only},
});

}  // namespace

std::string Setting::flag() const {
  return concat("--", replace_all(name, "_", "-"));
}

std::string Setting::variable() const {
  return concat("STOKER_", to_upper(name));
}

std::span<const Setting> all_settings() {
  return kSettings;
}

}  // namespace stoker::daemon
