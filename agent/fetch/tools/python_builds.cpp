#include "agent/fetch/tools/python_builds.hpp"

#include "agent/fetch/cache/replica.hpp"
#include "agent/fetch/file_work.hpp"
#include "agent/fetch/supplier.hpp"
#include "agent/fetch/tools/conda.hpp"
#include "agent/fetch/tools/python_assembly.hpp"
#include "agent/fetch/tools/tool_builds.hpp"
#include "platform/system.hpp"

namespace stoker::fetch {
namespace {

constexpr std::string_view kVersionFile = "stoker-version";

// What is asked for, and for which system.
struct WantedBuild {
  const PythonRequest& request;
  std::string image;  // As system_in() names it. Empty for this machine.
};

std::string series_of(const Release& version) {
  return concat(version.numbers.at(0), ".", version.numbers.at(1));
}

// Those that come with a build name the folder that it was made for.
Result<> write_pip_launchers(const Python& python) {
  for (const auto& name : Strings{"pip", "pip3", "pip" + series_of(python.version)}) {
    const auto script = python.scripts() / name;
    STOKER_TRY(platform::remove_tree(script));
    STOKER_TRY(platform::write_file(script, "#!/bin/sh\nexec \"${0%/*}/python\" -m pip \"$@\"\n"));
    STOKER_TRY(platform::make_executable(script));
  }
  return success();
}

Task<Result<Release>> install_github_build(const Context& context, const WantedBuild& wanted,
                                           const Path& prefix) {
  if (platform::system().is_windows())
    co_return machine_error("its builds for Windows are installers");
  const auto& request = wanted.request;
  const ToolRequest tool{ToolRequest::Tool::python, request.text,
                         request.range.allows_prereleases(), request.is_free_threaded,
                         wanted.image};
  const auto archive = prefix.parent_path() / "download";
  STOKER_CO_LET(name, co_await context.supplier.download_tool(context, tool, archive));
  const auto version = Release::parse(name);
  if (!version) co_return server_error(concat("its build has the version '", name, "'"));
  STOKER_CO_TRY(co_await unpack_off_loop(archive, prefix, TopFolder::kept, context.stop));
  STOKER_CO_TRY(platform::remove_tree(archive));
  const Python python{*version, prefix};
  const auto series = series_of(*version);
  for (const auto& alias : Strings{"python", "python3", "python" + replace_all(series, ".", "")}) {
    if (!platform::path_exists(python.scripts() / alias))
      STOKER_CO_TRY(platform::link_directory("python" + series, python.scripts() / alias));
  }
  STOKER_CO_TRY(write_pip_launchers(python));
  // A container's user may be unable to write here, and an image's build to start outside it.
  if (!wanted.image.empty() &&
      platform::is_folder(prefix / "lib" / ("python" + series) / "site-packages/pip"))
    co_return *version;
  Invocation get_pip{python.interpreter().string(),
                     {"-I", "-m", "ensurepip"},
                     prefix,
                     {{"LD_LIBRARY_PATH", (prefix / "lib").string()}}};
  get_pip.runs_as_step = true;
  STOKER_CO_TRY(co_await context.runner.run(std::move(get_pip)));
  co_return *version;
}

Task<Result<Release>> install_conda_build(const Context& context, const WantedBuild& wanted,
                                          const Path& prefix) {
  if (wanted.image.starts_with("alpine "))
    co_return machine_error("its builds need glibc, which the job's container lacks");
  const auto& request = wanted.request;
  CondaRecipe recipe{.specs = {"python " + request.range.for_conda(), "pip"}};
  if (request.is_free_threaded) recipe.specs.emplace_back("python-freethreading");
  STOKER_CO_TRY(co_await create_environment(context, recipe, prefix));
  const Python python{.prefix = prefix};
  Invocation ask{python.interpreter().string(),
                 {"-c", "import platform; print(platform.python_version())"},
                 prefix,
                 {},
                 Echo::nothing};
  STOKER_CO_LET(printed, co_await context.runner.run(std::move(ask)));
  const auto version = Release::parse(
      replace_all(replace_all(replace_all(printed, "a", "-alpha."), "b", "-beta."), "rc", "-rc."));
  if (!version || !request.range.matches(*version))
    co_return machine_error(concat("conda-forge has only Python ", printed));
  co_return *version;
}

Task<Result<>> install_python(const Context& context, const WantedBuild& wanted,
                              const Path& prefix) {
  auto version = co_await install_github_build(context, wanted, prefix);
  if (!version && !context.stop.stop_requested()) {
    const auto from_github = concat("GitHub: ", version.error().message);
    STOKER_CO_TRY(co_await remove_off_loop(prefix, context.stop));
    version = co_await install_conda_build(context, wanted, prefix);
    if (!version)
      co_return machine_error(concat(from_github, "; conda-forge: ", version.error().message));
  }
  if (!version) co_return version.error();
  co_return platform::write_file(prefix / kVersionFile, version->text());
}

// Release 0.1.0 removed conda-meta, and on Linux made lib/libpython.
bool is_from_conda(const Path& prefix) {
  return platform::system().is_windows() || platform::is_folder(prefix / "conda-meta") ||
         platform::is_folder(prefix / "lib/libpython");
}

// An image that does not say gets none of GitHub's builds.
Task<std::string> system_of_image(const Context& context) {
  if (!context.runner.has_job_container()) co_return "";
  Invocation read{"cat", {"/etc/os-release"}, context.temp, {}, Echo::nothing, true};
  const auto text = co_await context.runner.run(std::move(read));
  co_return system_in(text ? *text : "");
}

}  // namespace

Task<Result<Python>> obtain_python_build(const Context& context, const PythonRequest& request) {
  const auto image = co_await system_of_image(context);
  const WantedBuild wanted{request, image};
  const auto inputs = concat(request.range.for_conda(), " ", request.architecture(), image);
  const Cache::Key key{"python", Cache::name_for("python", inputs)};
  if (request.wants_latest && context.settings.conda_refresh > Duration())
    co_await context.cache.expire(key, context.settings.conda_refresh, context.stop);
  const Cache::Fill install = [&](const Path& folder) {
    return install_python(context, wanted, folder);
  };
  STOKER_CO_LET(prefix, co_await obtain_original(context, key, install));
  const auto text = platform::read_file(prefix / kVersionFile, 64);
  const auto version = text ? Release::parse(*text) : std::nullopt;
  if (!version) {
    context.cache.distrust(key);
    co_return machine_error(concat("The Python in ", prefix.string(), " is damaged"));
  }
  Python python{*version, prefix};
  if (!is_from_conda(prefix)) co_return python;
  const Path no_additions;
  STOKER_CO_LET(assembled, co_await assemble_python(context, python.interpreter(), no_additions));
  python.prefix = assembled;
  co_return python;
}

}  // namespace stoker::fetch
