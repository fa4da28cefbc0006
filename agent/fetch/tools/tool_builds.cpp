#include "agent/fetch/tools/tool_builds.hpp"

#include "agent/fetch/cache/tool_cache.hpp"
#include "agent/fetch/tools/conda.hpp"
#include "agent/fetch/tools/python.hpp"
#include "agent/wire/wire.hpp"
#include "common/http/url.hpp"
#include "platform/system.hpp"

namespace stoker::fetch {
namespace {

Task<Result<ToolBuild>> locate_node(const Context& context, const std::string& version) {
  if (context.settings.node_url.empty()) co_return machine_error("node_url is none");
  const auto major = parse_integer(version);
  if (!major) co_return input_error(concat("'", version, "' is no major version of Node.js"));
  const auto folder_url = http::below(context.settings.node_url, concat("latest-v", *major, ".x"));
  auto sums_url = http::below(folder_url, "SHASUMS256.txt");
  STOKER_CO_LET(sums, co_await download_text(context, std::move(sums_url)));
  const auto ending = platform::system().is_windows()
                          ? concat("win-", tool_architecture(), "/node.exe")
                          : concat("-linux-", tool_architecture(), ".tar.gz");
  for (const auto line : split_lines(sums)) {
    const auto columns = split_once(line, "  ");
    if (!columns || columns->before.empty() || !columns->after.ends_with(ending)) continue;
    const Download download{.url = http::below(folder_url, columns->after),
                            .title = std::string(columns->after),
                            .sha256 = std::string(columns->before)};
    co_return ToolBuild{download};
  }
  co_return server_error(concat("node_url has no file that ends in ", ending));
}

Task<Result<ToolBuild>> locate_micromamba(const Context& context) {
  if (context.settings.micromamba_url.empty()) co_return machine_error("micromamba_url is none");
  const auto url = http::below(context.settings.micromamba_url, "micromamba-" + conda_platform());
  auto sum_url = url + ".sha256";
  STOKER_CO_LET(sum, co_await download_text(context, std::move(sum_url)));
  if (trim(sum).empty()) co_return server_error("its server lists no SHA-256 for it");
  const Download download{
      .url = url, .title = "micromamba", .sha256 = std::string(trim(sum).substr(0, 64))};
  co_return ToolBuild{download};
}

std::string own_system() {
  const auto text = platform::read_file("/etc/os-release", std::size_t{64} * 1024);
  return system_in(text ? *text : "");
}

// In GitHub's list "linux" with a version means that release of Ubuntu.
bool fits(const Value& file, const std::string& system) {
  const auto platform = file["platform"].to_string();
  const auto version = file["platform_version"].to_string();
  if (version.empty()) return platform == "linux";
  return concat(system, ".")
      .starts_with(concat(platform == "linux" ? "ubuntu" : platform, " ", version, "."));
}

struct Build {
  Release version;
  std::string url;
};

// A release wins over a prerelease of the same series, which has the lower number.
std::optional<Build> best_build_in(const Value& manifest, const PythonRequest& request,
                                   const std::string& system) {
  std::optional<Build> best;
  for (const auto& release : manifest.items()) {
    const auto version = Release::parse(release["version"].to_string());
    if (!version || !request.range.matches(*version) || (best && *version < best->version))
      continue;
    for (const auto& file : release["files"].items()) {
      if (file["arch"].to_string() == request.architecture() && fits(file, system))
        best = {*version, file["download_url"].to_string()};
    }
  }
  return best;
}

Task<Result<ToolBuild>> locate_python(const Context& context, const ToolRequest& request) {
  if (context.settings.python_manifest_url.empty())
    co_return machine_error("python_manifest_url is none");
  const auto wanted =
      PythonRequest::parse(request.version, request.allows_prereleases, request.is_free_threaded);
  if (!wanted) co_return input_error(concat("The version '", request.version, "' cannot be read"));
  STOKER_CO_LET(text, co_await download_text(context, context.settings.python_manifest_url));
  STOKER_CO_LET(manifest, wire::read(text));
  const auto build =
      best_build_in(manifest, *wanted, request.system.empty() ? own_system() : request.system);
  if (!build) co_return machine_error("it has no such build for this system");
  const auto version = build->version.text();
  const Download download{.url = build->url, .title = "GitHub's build of Python " + version};
  co_return ToolBuild{download, version};
}

}  // namespace

std::string system_in(std::string_view os_release) {
  StringMap facts;
  for (const auto line : split_lines(os_release)) {
    if (const auto pair = split_once(line, "="))
      facts.set(pair->before, replace_all(pair->after, "\"", ""));
  }
  return concat(facts.get("ID"), " ", facts.get("VERSION_ID"));
}

Task<Result<ToolBuild>> locate_tool(const Context& context, const ToolRequest& request) {
  if (request.tool == ToolRequest::Tool::node) return locate_node(context, request.version);
  if (request.tool == ToolRequest::Tool::micromamba) return locate_micromamba(context);
  return locate_python(context, request);
}

}  // namespace stoker::fetch
