#include "agent/fetch/tools/python_builds.hpp"

#include "agent/fetch/cache/tool_cache.hpp"
#include "agent/fetch/file_work.hpp"
#include "agent/fetch/supplier.hpp"
#include "agent/fetch/tools/conda.hpp"
#include "platform/system.hpp"

namespace stoker::fetch {
namespace {

constexpr std::string_view kVersionFile = "stoker-version";
constexpr std::string_view kOwnLibraries = "lib/libpython";

std::string series_of(const Release& version) {
  return concat(version.numbers.at(0), ".", version.numbers.at(1));
}

Task<Result<Release>> install_github_build(const Context& context, const PythonRequest& request,
                                           const Path& prefix) {
  if (platform::system().is_windows())
    co_return machine_error("its builds for Windows are installers");
  const ToolRequest wanted{ToolRequest::Tool::python, request.text,
                           request.range.allows_prereleases(), request.is_free_threaded};
  const auto archive = prefix.parent_path() / "download";
  STOKER_CO_LET(name, co_await context.supplier.download_tool(context, wanted, archive));
  const auto version = Release::parse(name);
  if (!version) co_return server_error(concat("its build has the version '", name, "'"));
  STOKER_CO_TRY(co_await unpack_off_loop(archive, prefix, TopFolder::kept, context.stop));
  STOKER_CO_TRY(platform::remove_tree(archive));
  const Python python{*version, prefix};
  if (!platform::path_exists(python.interpreter()))
    STOKER_CO_TRY(platform::link_directory("python" + series_of(*version), python.interpreter()));
  Invocation get_pip{python.interpreter().string(),
                     {"-I", "-m", "ensurepip"},
                     prefix,
                     {{"LD_LIBRARY_PATH", (prefix / "lib").string()}}};
  STOKER_CO_TRY(co_await context.runner.run(std::move(get_pip)));
  STOKER_CO_TRY(write_pip_launchers(python));  // Its own name the folder that it was built for.
  co_return *version;
}

// conda brings its own openssl, tput, libstdc++ and more, which must not shadow the system's.
Result<> hide_all_but_python(const Path& prefix) {
  STOKER_TRY(platform::remove_tree(prefix / "conda-meta"));
  if (platform::system().is_windows()) return success();
  STOKER_LET(programs, platform::list_directory(prefix / "bin"));
  for (const auto& program : programs) {
    const auto name = program.filename().string();
    if (!name.starts_with("py") && !name.starts_with("pip") && !name.starts_with("2to3") &&
        name != "wheel")
      STOKER_TRY(platform::remove_tree(program));
  }
  STOKER_TRY(platform::make_directory(prefix / kOwnLibraries / "pkgconfig"));
  for (const Path folder : {"", "pkgconfig"}) {
    STOKER_LET(files, platform::list_directory(prefix / "lib" / folder));
    for (const auto& file : files) {
      if (contains(file.filename().string(), "python") && platform::is_file(file))
        STOKER_TRY(
            platform::link_directory(file, prefix / kOwnLibraries / folder / file.filename()));
    }
  }
  return success();
}

Task<Result<Release>> install_conda_build(const Context& context, const PythonRequest& request,
                                          const Path& prefix) {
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
  STOKER_CO_TRY(hide_all_but_python(prefix));
  co_return *version;
}

}  // namespace

std::string architecture_for(const PythonRequest& request) {
  return tool_architecture() + (request.is_free_threaded ? "-freethreaded" : "");
}

Result<> write_pip_launchers(const Python& python) {
  for (const auto& name : Strings{"pip", "pip3", "pip" + series_of(python.version)}) {
    const auto script = python.scripts() / name;
    STOKER_TRY(platform::remove_tree(script));
    STOKER_TRY(platform::write_file(script, "#!/bin/sh\nexec \"${0%/*}/python\" -m pip \"$@\"\n"));
    STOKER_TRY(platform::make_executable(script));
    if (platform::system().is_windows())
      STOKER_TRY(
          platform::write_file(Path(script).concat(".cmd"), "@\"%~dp0python.exe\" -m pip %*\r\n"));
  }
  return success();
}

Task<Result<>> install_python(const Context& context, const PythonRequest& request,
                              const Path& prefix) {
  auto version = co_await install_github_build(context, request, prefix);
  if (!version && !context.stop.stop_requested()) {
    const auto from_github = concat("GitHub: ", version.error().message);
    STOKER_CO_TRY(co_await remove_off_loop(prefix, context.stop));
    version = co_await install_conda_build(context, request, prefix);
    if (!version)
      co_return machine_error(concat(from_github, "; conda-forge: ", version.error().message));
  }
  if (!version) co_return version.error();
  co_return platform::write_file(prefix / kVersionFile, version->text());
}

Result<Python> installed_python(const Path& prefix) {
  STOKER_LET(text, platform::read_file(prefix / kVersionFile, 64));
  const auto version = Release::parse(text);
  if (!version) return machine_error(concat("The Python in ", prefix.string(), " is damaged"));
  const auto libraries =
      prefix / (platform::is_folder(prefix / kOwnLibraries) ? kOwnLibraries : "lib");
  return Python{*version, prefix, libraries, libraries / "pkgconfig"};
}

}  // namespace stoker::fetch
